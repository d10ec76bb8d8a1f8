// Draws a session with three.js.
import type { ReadonlyBody, ReadonlyGeometry, Vec3 } from 'cairn-physics';
import type { Session, SessionUpdate } from 'cairn-physics/net';
import * as THREE from 'three';
import { ConvexGeometry } from 'three/addons/geometries/ConvexGeometry.js';
import { GROUND } from './machines.js';

const SKY = '#cfe0f0';
/** By tag: the ground, walls, rocks, wheels, the loader, the truck and the pad. */
const COLORS = ['#d6c7a8', '#b8b2a7', '#8a8f9c', '#3d4148', '#f7c531', '#e8583f', '#22c1a8'];

function toThree({ shape }: ReadonlyGeometry): THREE.BufferGeometry {
  if (shape.type === 'cylinder')
    return new THREE.CylinderGeometry(shape.radius, shape.radius, 2 * shape.halfHeight, 14);
  if (shape.type === 'hull') {
    const corner = (_: unknown, index: number) => new THREE.Vector3().fromArray(shape.points, 3 * index);
    return new ConvexGeometry(Array.from({ length: shape.points.length / 3 }, corner));
  }
  if (shape.type !== 'box') throw new Error(`This game draws no ${shape.type}.`);
  const { x, y, z } = shape.halfExtents as Vec3;
  return new THREE.BoxGeometry(2 * x, 2 * y, 2 * z);
}

/** On plain ground, nothing would show the speed. */
function createChequers(): THREE.Texture {
  const pixels = Uint8Array.from([255, 236, 236, 255].flatMap((grey) => [grey, grey, grey, 255]));
  const tiling = { wrapS: THREE.RepeatWrapping, wrapT: THREE.RepeatWrapping, repeat: new THREE.Vector2(125, 125) };
  return Object.assign(new THREE.DataTexture(pixels, 2, 2), tiling, { needsUpdate: true });
}

export function createView(canvas: HTMLCanvasElement, session: Pick<Session, 'simulation' | 'readPoses'>) {
  const renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
  renderer.shadowMap.enabled = true;
  const scene = Object.assign(new THREE.Scene(), {
    background: new THREE.Color(SKY),
    fog: new THREE.Fog(SKY, 30, 110),
  });
  const sun = Object.assign(new THREE.DirectionalLight('#fff3e0', 2.2), { castShadow: true });
  Object.assign(sun.shadow.camera, { left: -32, right: 32, top: 32, bottom: -32 });
  sun.shadow.mapSize.setScalar(2048);
  sun.position.set(-10, 40, 25);
  sun.target.position.set(8, 0, -4);
  scene.add(sun, sun.target, new THREE.HemisphereLight('#e4eeff', '#a89a86', 1.5));

  const materials = COLORS.map((color) => new THREE.MeshLambertMaterial({ color, flatShading: true }));
  materials[GROUND].map = createChequers();
  const groups = new Map<number, THREE.Group>();
  const build = ({ geometries, tag }: ReadonlyBody): THREE.Group => {
    const meshes = geometries.map((geometry) => {
      const mesh = new THREE.Mesh(toThree(geometry), materials[tag]);
      mesh.position.copy(geometry.position);
      mesh.quaternion.copy(geometry.rotation as THREE.Quaternion);
      return Object.assign(mesh, { castShadow: true, receiveShadow: true });
    });
    return new THREE.Group().add(...meshes);
  };

  let ids: number[] = [];
  let poses = new Float64Array(0);
  const camera = new THREE.PerspectiveCamera(50, 1, 1, 200);
  const [place, aim] = [new THREE.Vector3(), new THREE.Vector3()];
  camera.position.set(-20, 15, 10);
  new ResizeObserver(() => {
    renderer.setDrawingBufferSize(canvas.clientWidth, canvas.clientHeight, Math.min(devicePixelRatio, 2));
    Object.assign(camera, { aspect: canvas.clientWidth / canvas.clientHeight }).updateProjectionMatrix();
  }).observe(canvas);

  /** Takes the result of every update, drawn or not. */
  const follow = ({ created, removed }: SessionUpdate): void => {
    if (created.length + removed.length === 0) return;
    for (const id of removed) {
      for (const mesh of groups.get(id)?.removeFromParent().children ?? []) (mesh as THREE.Mesh).geometry.dispose();
      groups.delete(id);
    }
    for (const id of created) {
      const group = build(session.simulation.world.getBody(id) as ReadonlyBody);
      groups.set(id, group);
      scene.add(group);
    }
    ids = [...groups.keys()];
    poses = new Float64Array(7 * ids.length);
  };

  /** Draws the world between its last two ticks, from behind a body. */
  const draw = (followed: number, seconds: number): void => {
    session.readPoses(ids, poses, { smoothing: 0.1 });
    ids.forEach((id, index) => {
      const { position, quaternion } = groups.get(id) as THREE.Group;
      position.fromArray(poses, 7 * index);
      quaternion.fromArray(poses, 7 * index + 3);
    });
    const machine = groups.get(followed) as THREE.Group;
    const pull = 1 - Math.exp(-3 * seconds);
    camera.position.lerp(machine.localToWorld(place.set(-11, 0, 6)).setY(9.5), pull);
    camera.lookAt(aim.lerp(machine.localToWorld(place.set(4, 0, -1)).setY(1.5), pull));
    renderer.render(scene, camera);
  };
  return { follow, draw };
}

// Draws a world with three.js. This game adds and removes no bodies, so the meshes are made once.
import type { ReadonlyGeometry, ReadonlyWorld, Vec3 } from 'cairn-physics';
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

/** Gives a function that draws the world between its last two ticks, from behind a body. */
export function createView(canvas: HTMLCanvasElement, world: ReadonlyWorld) {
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
  const ids = world.bodies().map(({ id }) => id);
  const groups = world.bodies().map(({ geometries, tag }) => {
    const meshes = geometries.map((geometry) => {
      const mesh = new THREE.Mesh(toThree(geometry), materials[tag]);
      mesh.position.copy(geometry.position);
      mesh.quaternion.copy(geometry.rotation as THREE.Quaternion);
      return Object.assign(mesh, { castShadow: true, receiveShadow: true });
    });
    return new THREE.Group().add(...meshes);
  });
  scene.add(...groups);

  const poses = new Float64Array(7 * ids.length);
  const camera = new THREE.PerspectiveCamera(50, 1, 1, 200);
  const [place, aim] = [new THREE.Vector3(), new THREE.Vector3()];
  camera.position.set(-20, 15, 10);
  new ResizeObserver(() => {
    renderer.setDrawingBufferSize(canvas.clientWidth, canvas.clientHeight, Math.min(devicePixelRatio, 2));
    Object.assign(camera, { aspect: canvas.clientWidth / canvas.clientHeight }).updateProjectionMatrix();
  }).observe(canvas);

  return (alpha: number, followed: number, seconds: number): void => {
    world.readPoses(ids, poses, alpha);
    groups.forEach(({ position, quaternion }, index) => {
      position.fromArray(poses, 7 * index);
      quaternion.fromArray(poses, 7 * index + 3);
    });
    const machine = groups[ids.indexOf(followed)];
    const pull = 1 - Math.exp(-3 * seconds);
    camera.position.lerp(machine.localToWorld(place.set(-11, 0, 6)).setY(9.5), pull);
    camera.lookAt(aim.lerp(machine.localToWorld(place.set(4, 0, -1)).setY(1.5), pull));
    renderer.render(scene, camera);
  };
}

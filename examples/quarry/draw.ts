// The light, the colours and the camera. A `SceneView` does the rest.
import { SceneView, type ViewSource } from 'cairn-physics/three';
import * as THREE from 'three';
import { GROUND } from './machines.js';

const SKY = '#cfe0f0';
/** By tag: the ground, walls, rocks, wheels, the loader, the truck and the pad. */
const COLORS = ['#d6c7a8', '#b8b2a7', '#8a8f9c', '#3d4148', '#f7c531', '#e8583f', '#22c1a8'];

/** On plain ground, nothing would show the speed. */
function createChequers(): THREE.Texture {
  const pixels = Uint8Array.from([255, 236, 236, 255].flatMap((grey) => [grey, grey, grey, 255]));
  const tiling = { wrapS: THREE.RepeatWrapping, wrapT: THREE.RepeatWrapping, repeat: new THREE.Vector2(125, 125) };
  return Object.assign(new THREE.DataTexture(pixels, 2, 2), tiling, { needsUpdate: true });
}

/** Gives a function that draws a frame, from behind a body. */
export function createPainter(canvas: HTMLCanvasElement, source: ViewSource) {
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
  const view = new SceneView(source, { material: ({ body }) => materials[body.tag] });
  scene.add(view.root);

  const camera = new THREE.PerspectiveCamera(50, 1, 1, 200);
  const [machine, place, aim] = [new THREE.Object3D(), new THREE.Vector3(), new THREE.Vector3()];
  camera.position.set(-20, 15, 10);
  new ResizeObserver(() => {
    renderer.setDrawingBufferSize(canvas.clientWidth, canvas.clientHeight, Math.min(devicePixelRatio, 2));
    Object.assign(camera, { aspect: canvas.clientWidth / canvas.clientHeight }).updateProjectionMatrix();
  }).observe(canvas);

  return (followed: number, seconds: number): void => {
    view.update();
    view.place(machine, followed);
    const pull = 1 - Math.exp(-3 * seconds);
    camera.position.lerp(machine.localToWorld(place.set(-11, 0, 6)).setY(9.5), pull);
    camera.lookAt(aim.lerp(machine.localToWorld(place.set(4, 0, -1)).setY(1.5), pull));
    renderer.render(scene, camera);
  };
}

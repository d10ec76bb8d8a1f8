import { World } from 'cairn-physics';
import { geometriesOf } from 'cairn-physics/three';
import * as THREE from 'three';
import { expect, test } from 'vitest';

const cube = () => new THREE.Mesh(new THREE.BoxGeometry(1, 1, 1));

function bodyOf(object, shape, type = 'static') {
  const world = new World();
  const geometries = JSON.parse(JSON.stringify(geometriesOf(object, shape)));
  const position = object.getWorldPosition(new THREE.Vector3());
  const rotation = object.getWorldQuaternion(new THREE.Quaternion()).toArray();
  return { world, body: world.createBody({ type, position, rotation, geometries }) };
}

test.each(['mesh', 'hull'])(
  'rays hit a %s where three.js says, under nested, mirrored and instanced nodes',
  (shape) => {
    const row = new THREE.InstancedMesh(new THREE.BoxGeometry(1, 2, 1).toNonIndexed(), undefined, 3);
    row.setMatrixAt(0, new THREE.Matrix4().makeRotationZ(0.4).setPosition(-2, 0, 2));
    row.setMatrixAt(1, new THREE.Matrix4().makeScale(1, -0.5, 2).setPosition(2, 0, 2));
    row.setMatrixAt(2, new THREE.Matrix4().makeScale(0, 0, 0));
    const inner = new THREE.Group().add(cube().rotateX(0.7), row);
    inner.scale.set(-1.5, 1, 1);
    const object = new THREE.Group().add(inner.rotateY(0.3)).rotateZ(0.2).translateX(1);
    object.scale.set(1, 2, 0.8);
    new THREE.Scene().add(object).translateY(3).scale.set(1, 1, -1.1);

    const { world, body } = bodyOf(object, shape);
    expect(body.geometries).toHaveLength(3);
    row.count = 2;
    object.traverse((mesh) =>
      Object.assign(mesh, { material: new THREE.MeshBasicMaterial({ side: THREE.DoubleSide }) }),
    );
    let hits = 0;
    for (let x = -5.03; x < 5; x += 0.37)
      for (let z = -5.01; z < 5; z += 0.41) {
        const [origin, direction] = [new THREE.Vector3(x, 20, z), new THREE.Vector3(0, -1, 0)];
        const [expected] = new THREE.Raycaster(origin, direction).intersectObject(object);
        // A ray passes through the back of a triangle, so one that was wound the wrong way would show.
        const hit = world.castRay({ origin, direction, maxDistance: 50 });
        expect(hit?.point.y ?? -99).toBeCloseTo(expected?.point.y ?? -99, 2);
        if (hit) hits++;
      }
    expect(hits).toBeGreaterThan(25);
  },
);

test('a hull has the mass of its scaled volume, and a function chooses for each mesh', () => {
  const [kept, left] = [cube(), cube()];
  kept.scale.set(2, -3, 0.5);
  kept.visible = false;
  const { body } = bodyOf(new THREE.Group().add(kept, left), (mesh) => (mesh === kept ? 'hull' : null), 'dynamic');
  expect(body.mass).toBeCloseTo(3000, 1);
});

test('vertices are joined, quantised ones are scaled, and only the range that is drawn counts', () => {
  expect(geometriesOf(cube())[0].shape.vertices).toHaveLength(3 * 8);
  const corners = Int16Array.of(0, 0, 0, 0, 0, 32767, 32767, 0, 0, 9, 9, 9, 8, 8, 8, 7, 7, 7);
  const geometry = new THREE.BufferGeometry().setAttribute('position', new THREE.BufferAttribute(corners, 3, true));
  geometry.setDrawRange(0, 3);
  expect(geometriesOf(new THREE.Mesh(geometry))).toEqual([
    { shape: { type: 'mesh', vertices: [0, 0, 0, 0, 0, 1, 1, 0, 0], indices: [0, 1, 2] } },
  ]);
});

test('what cannot be read is named', () => {
  const broken = Object.assign(cube(), { name: 'Door' });
  broken.geometry.attributes.position.setX(2, Number.NaN);
  expect(() => geometriesOf(broken)).toThrow('The Mesh "Door" has a vertex, 2, that is not finite.');
  expect(() => geometriesOf({ scene: cube() })).toThrow('give its scene');
  expect(() => geometriesOf(new THREE.Group())).toThrow('no triangles');
  expect(() => geometriesOf(cube(), 'box')).toThrow("'mesh', 'hull' or null");
});

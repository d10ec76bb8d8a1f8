// The arena, the cars, the ball and the camera, live or in a goal's replay.
import { useFrame, useLoader } from '@react-three/fiber';
import type { ReadonlyBody } from 'cairn-physics';
import { Bodies, GameProvider, useBody, useGameState, useSceneView } from 'cairn-physics/react';
import { useRef, useState } from 'react';
import * as THREE from 'three';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { WHEEL_RADIUS, WHEELS } from './car.js';
import game, { BALL, BALL_RADIUS, CAR, DURATIONS, type State } from './game.js';
import { localPlayer, session } from './session.js';

const ARENA_URL = new URL('arena.glb', import.meta.url).href;
const PAINTS = ['#2f8cff', '#ff7a1a'].map((color) => new THREE.MeshStandardMaterial({ color, roughness: 0.4 }));

// Each face of an icosahedron is cut into nine triangles. Those at its corners make the black pentagons.
const leather = new THREE.IcosahedronGeometry(BALL_RADIUS, 2);
const shades = Array.from({ length: 180 }, (_, at) => Array(9).fill([0, 4, 8].includes(at % 9) ? 0.02 : 1));
leather.setAttribute('color', new THREE.Float32BufferAttribute(shades.flat(), 3));
const football = new THREE.Mesh(leather, new THREE.MeshStandardMaterial({ vertexColors: true, roughness: 0.5 }));
football.castShadow = true;

// The ball has a model, a car is drawn as its own hull, and the arena is drawn from its file.
const model = ({ tag }: ReadonlyBody) => (tag === BALL ? football : tag === CAR ? undefined : null);
const material = ({ body }: { body: ReadonlyBody }) =>
  PAINTS[session.simulation.state.cars.findIndex(({ id }) => id === body.id) % 2];

export function Scene() {
  const arena = useLoader(GLTFLoader, ARENA_URL).scene;
  arena.traverse((part) => Object.assign(part, { receiveShadow: true }));
  const isReplay = useGameState(({ phase }: State) => phase === 'replay', 'confirmed');
  return (
    <>
      <hemisphereLight args={['#dfe8ff', '#445', 1.4]} />
      <directionalLight position={[4, 50, 8]} intensity={2.2} castShadow shadow-mapSize={[2048, 1024]}>
        <orthographicCamera attach="shadow-camera" args={[-52, 52, 45, -45, 1, 70]} />
      </directionalLight>
      <primitive object={arena} />
      {isReplay ? <Replay /> : <Field simulation={session.simulation} followed={localPlayer} />}
    </>
  );
}

/** The session runs on under the outer provider, while this one plays its last five seconds. */
function Replay() {
  const [playback] = useState(() => session.replay({ lastTicks: DURATIONS.replay }).play({ game }));
  return (
    <GameProvider source={playback}>
      <Field simulation={playback.simulation} />
    </GameProvider>
  );
}

type FieldProps = { simulation: typeof session.simulation; followed?: number };

function Field({ simulation, followed }: FieldProps) {
  const { ball, cars } = simulation.state;
  return (
    <Bodies model={model} material={material}>
      {cars.map(({ id }, player) => (
        <CarParts key={id} simulation={simulation} player={player} />
      ))}
      <Camera ball={ball} car={followed === undefined ? undefined : cars[followed].id} />
    </Bodies>
  );
}

/** What changes in every frame is set through refs, with no render. */
function CarParts({ simulation, player }: FieldProps & { player: number }) {
  const chassis = useBody(simulation.state.cars[player].id);
  const [axles, flame] = [useRef<THREE.Group>(null), useRef<THREE.Mesh>(null)];
  useFrame(() => {
    const { wheels, steer, isBoosting } = simulation.state.cars[player];
    axles.current?.children.forEach(({ position, rotation }, index) => {
      position.y = wheels[index].y;
      rotation.set(0, position.x > 0 ? 0.4 * steer : 0, -wheels[index].angle, 'YXZ');
    });
    flame.current?.scale.setScalar(isBoosting ? 0.9 + 0.3 * Math.random() : 0.001);
  });
  return (
    <group ref={chassis}>
      <group ref={axles}>
        {WHEELS.map(([x, y, z]) => (
          <group key={`${x} ${z}`} position={[x, y, z]}>
            <mesh rotation-x={Math.PI / 2} castShadow>
              <cylinderGeometry args={[WHEEL_RADIUS, WHEEL_RADIUS, 0.4, 10]} />
              <meshStandardMaterial color="#33363d" flatShading />
            </mesh>
          </group>
        ))}
      </group>
      <mesh position={[-0.2, 0.6, 0]} scale={[0.85, 0.4, 0.62]}>
        <sphereGeometry args={[1, 12, 8]} />
        <meshStandardMaterial color="#16233a" roughness={0.2} />
      </mesh>
      <mesh position={[-1.45, 0.85, 0]} rotation-z={-0.3} material={PAINTS[player % 2]} castShadow>
        <boxGeometry args={[0.5, 0.07, 2]} />
      </mesh>
      <mesh ref={flame} position={[-2.3, 0.2, 0]} rotation-z={Math.PI / 2}>
        <coneGeometry args={[0.35, 1.8, 8]} />
        <meshBasicMaterial color="#ffd24a" toneMapped={false} />
      </mesh>
    </group>
  );
}

const [ballPose, carPose] = [new THREE.Object3D(), new THREE.Object3D()];
const [place, aim, heading] = [new THREE.Vector3(), new THREE.Vector3(), new THREE.Vector3()];

/** It chases a car, with an arrow that points at the ball. With no car, it follows the ball. */
function Camera({ ball, car }: { ball: number; car?: number }) {
  const view = useSceneView();
  const arrow = useRef<THREE.Group>(null);
  useFrame(({ camera, size }, seconds) => {
    view.place(ballPose, ball);
    // In a narrow window it stands further off.
    const distance = Math.max(1, size.height / size.width);
    if (car !== undefined && view.place(carPose, car)) {
      heading.set(1, 0, 0).applyQuaternion(carPose.quaternion).setY(0);
      place.set(0, 4.5, 0).addScaledVector(heading, -8).multiplyScalar(distance).add(carPose.position);
      aim.set(0, 1.5, 0).addScaledVector(heading, 4).add(carPose.position);
      arrow.current?.position.copy(carPose.position);
      arrow.current?.lookAt(ballPose.position.x, carPose.position.y, ballPose.position.z);
    } else {
      aim.copy(ballPose.position);
      place.set(0.75 * aim.x - 4 * Math.tanh(aim.x / 10), 9 * distance, 0.5 * aim.z + 15 * distance);
    }
    camera.position.lerp(place, 1 - Math.exp(-8 * seconds));
    camera.lookAt(aim);
  });
  return (
    <group ref={arrow} visible={car !== undefined}>
      <mesh position={[0, -0.3, 3.4]} rotation={[-Math.PI / 2, 0, -Math.PI / 2]} scale={[0.9, 0.45, 1]}>
        <circleGeometry args={[1, 3]} />
        <meshBasicMaterial transparent opacity={0.6} />
      </mesh>
    </group>
  );
}

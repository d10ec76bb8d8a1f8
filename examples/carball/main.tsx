import { Canvas } from '@react-three/fiber';
import { GameProvider } from 'cairn-physics/react';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { Hud } from './hud.js';
import { readKeys } from './keys.js';
import { Scene } from './scene.js';
import { session } from './session.js';

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <GameProvider source={session} input={readKeys}>
      <Canvas shadows="percentage" camera={{ fov: 65, near: 0.5, far: 300, position: [0, 25, 45] }}>
        <Scene />
      </Canvas>
      <Hud />
    </GameProvider>
  </StrictMode>,
);

import { useFrame } from '@react-three/fiber';
import {
  createContext,
  createElement,
  type ReactElement,
  type ReactNode,
  useContext,
  useEffect,
  useMemo,
  useRef,
} from 'react';
import type { Group, Object3D } from 'three';
import { CairnError } from '../index.js';
import { SceneView, type SceneViewOptions } from '../three/index.js';
import { useLoop } from './provider.js';

/** Props of `Bodies`. All is built anew when `model` or `material` is another function, so do not write them inline. */
export interface BodiesProps extends SceneViewOptions {
  /** What may call `useBody` and `useSceneView`. */
  readonly children?: ReactNode;
}

/** Both run before a `useFrame` of the default priority, and neither takes over the rendering, as one above 0 would. */
const [VIEW_PRIORITY, BODY_PRIORITY] = [-2, -1];

const ViewContext = createContext<SceneView | undefined>(undefined);

/** Draws the bodies of the nearest provider's source. It goes inside a `Canvas`. */
export function Bodies(props: BodiesProps): ReactElement {
  const { model, material, smoothing, children } = props;
  const loop = useLoop('Bodies');
  // A view holds nothing until it is updated, and can be updated after `dispose`. So React may repeat either step.
  const view = useMemo(
    () => new SceneView(loop.source, { model, material, smoothing }),
    [loop, model, material, smoothing],
  );
  useEffect(() => () => view.dispose(), [view]);
  useFrame(() => view.update(loop.alpha), VIEW_PRIORITY);
  const meshes = createElement('primitive', { object: view.root, key: view.root.id });
  return createElement(ViewContext.Provider, { value: view }, meshes, children);
}

/** The view of the `Bodies` around this component. */
export function useSceneView(): SceneView {
  const view = useContext(ViewContext);
  if (!view) throw new CairnError('invalid-state', 'useBody and useSceneView must be inside Bodies.');
  return view;
}

/** A ref for an object that is to follow the body with this id. It is hidden while there is none. */
export function useBody<Kind extends Object3D = Group>(id: number | undefined): Record<'current', Kind | null> {
  const view = useSceneView();
  const ref = useRef<Kind>(null);
  useFrame(() => {
    if (ref.current) ref.current.visible = id !== undefined && view.place(ref.current, id);
  }, BODY_PRIORITY);
  return ref;
}

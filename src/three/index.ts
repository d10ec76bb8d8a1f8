export { geometriesOf, type MeshShape } from './geometries.js';
export { SceneView, type SceneViewOptions, type ViewSource } from './view.js';

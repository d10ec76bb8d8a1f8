import {
  BackSide,
  BufferAttribute,
  Color,
  DirectionalLight,
  Fog,
  HemisphereLight,
  MathUtils,
  Mesh,
  MeshBasicMaterial,
  type PerspectiveCamera,
  Quaternion,
  Scene,
  SphereGeometry,
  Vector3,
} from 'three';

const [HAZE, ZENITH] = [new Color('#dbe6f0'), new Color('#6ea6e2')];
const TO_SUN = new Vector3(-0.5, 0.75, 0.45).normalize();
const SHADOW_TEXELS = 2048;

function createSky(): Mesh {
  const geometry = new SphereGeometry(1, 16, 32);
  const { position } = geometry.attributes;
  const colors = Array.from({ length: position.count }, (_, vertex) =>
    new Color().lerpColors(HAZE, ZENITH, MathUtils.smoothstep(position.getY(vertex), -0.2, 0.3)).toArray(),
  );
  geometry.setAttribute('color', new BufferAttribute(Float32Array.from(colors.flat()), 3));
  const material = new MeshBasicMaterial({ vertexColors: true, side: BackSide, fog: false, depthWrite: false });
  return new Mesh(geometry, material);
}

/** Sky, haze and sun. All are sized by the camera's distance, so that they suit a table top and a valley alike. */
export class Scenery extends Scene {
  override readonly fog = new Fog(HAZE);
  private readonly sky = createSky();
  private readonly sun = new DirectionalLight('#fff3e0', 2.1);
  private readonly fromSun = new Quaternion();

  constructor() {
    super();
    const { sun } = this;
    sun.castShadow = true;
    sun.shadow.mapSize.setScalar(SHADOW_TEXELS);
    sun.shadow.radius = 1.5;
    sun.shadow.camera.lookAt(TO_SUN.clone().negate());
    this.fromSun.copy(sun.shadow.camera.quaternion);
    const fill = new DirectionalLight('#e6eeff', 0.7);
    fill.position.set(0.8, 0.1, 0.6);
    this.add(this.sky, sun, sun.target, fill, new HemisphereLight('#e4eeff', '#a89a86', 1.4));
  }

  surround(camera: PerspectiveCamera, target: Vector3): void {
    const distance = camera.position.distanceTo(target);
    Object.assign(camera, { near: distance / 50, far: 100 * distance }).updateProjectionMatrix();
    Object.assign(this.fog, { near: 1.2 * distance + 5, far: Math.min(4 * distance + 40, camera.far) });
    this.sky.position.copy(camera.position);
    this.sky.scale.setScalar(0.99 * camera.far);

    // The shadows' box grows by steps and moves by whole texels, or their edges would crawl.
    const { sun, fromSun } = this;
    const half = 1.25 ** Math.ceil(Math.log(1.1 * distance) / Math.log(1.25));
    const texel = (2 * half) / SHADOW_TEXELS;
    const center = sun.target.position.copy(target).applyQuaternion(fromSun.clone().invert());
    center.divideScalar(texel).round().multiplyScalar(texel).applyQuaternion(fromSun);
    sun.position.copy(center).addScaledVector(TO_SUN, 2 * half);
    const box = { left: -half, right: half, top: half, bottom: -half, near: 0, far: 4 * half };
    Object.assign(sun.shadow.camera, box).updateProjectionMatrix();
    sun.shadow.normalBias = 1.5 * texel;
  }
}

import { Raycaster, Vector2, Vector3, WebGLRenderer } from 'three';
import { POSE_WIDTH } from '../protocol.js';
import { Bodies, type Look } from './bodies.js';
import type { Meshes } from './meshes.js';
import { type OverlayChoice, Overlays } from './overlays.js';
import { type Moment, Poses } from './poses.js';
import { Rig } from './rig.js';
import { Scenery } from './scenery.js';

/** All that is drawn. */
export interface Picture extends Look, OverlayChoice {
  readonly moment: Moment;
  readonly meshes: Meshes;
  /** The same moment of another replay. */
  readonly other?: { readonly moment: Moment; readonly meshes: Meshes };
}

/** The 3D view. It draws only when the picture, the camera or its size has changed. */
export class Stage {
  readonly rig: Rig;
  private readonly renderer: WebGLRenderer;
  private readonly scenery = new Scenery();
  private readonly bodies = new Bodies();
  private readonly overlays = new Overlays();
  private readonly origin = new Vector3();
  private readonly poses = new Poses(this.origin);
  private readonly otherPoses = new Poses(this.origin);
  private picture: Picture | undefined;
  /** The view is fitted to the first picture that has any body, and again to the first with one that can move. */
  private framed: 'nothing' | 'scenery' | 'bodies' = 'nothing';
  private isStale = true;

  constructor(canvas: HTMLCanvasElement) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    this.renderer.shadowMap.enabled = true;
    this.rig = new Rig(canvas);
    this.scenery.add(this.bodies, this.overlays);
    const redraw = (): void => {
      this.isStale = true;
    };
    this.rig.controls.addEventListener('change', redraw);
    canvas.addEventListener('webglcontextrestored', redraw);
    this.resize();
    new ResizeObserver(() => this.resize()).observe(canvas);
  }

  /** Makes ready for another world. */
  clear(): void {
    this.picture = undefined;
    this.framed = 'nothing';
    this.rig.follow('action');
    this.isStale = true;
  }

  show(picture: Picture): void {
    const { moment, meshes, other, differing } = picture;
    this.picture = picture;
    const { bodies } = moment.frame.layout;
    if (this.framed !== 'bodies' && bodies.length > 0) {
      const canMove = bodies.some(({ type }) => type !== 'static');
      if (canMove || this.framed === 'nothing') this.frame(false);
      this.framed = canMove ? 'bodies' : 'scenery';
    }
    const poses = this.poses.set(moment);
    this.bodies.update(poses, meshes, picture);
    this.bodies.updateGhosts(other && { poses: this.otherPoses.set(other.moment), meshes: other.meshes }, differing);
    this.overlays.update(poses, picture);
    this.rig.aim(poses, meshes);
    this.isStale = true;
  }

  /** Fits the bodies in the view. Call `show` next. */
  frame(keepsBearing = true): void {
    if (!this.picture) return;
    const { moment, meshes } = this.picture;
    const { layout, poses } = moment.frame;
    const mover = layout.bodies.findIndex(({ type }) => type !== 'static');
    if (poses.length > 0) this.origin.fromArray(poses, POSE_WIDTH * Math.max(mover, 0)).round();
    this.rig.frame(this.poses.set(moment), meshes, keepsBearing);
  }

  /** The id of the body under a point of the canvas, in CSS pixels. */
  pick(x: number, y: number): number | undefined {
    if (!this.picture) return undefined;
    const { clientWidth, clientHeight } = this.renderer.domElement;
    const raycaster = new Raycaster();
    raycaster.setFromCamera(new Vector2((2 * x) / clientWidth - 1, 1 - (2 * y) / clientHeight), this.rig.camera);
    const slot = this.bodies.pick(raycaster, this.poses, this.picture.meshes);
    return slot === undefined ? undefined : this.poses.frame.layout.bodies[slot].id;
  }

  /** Gives true if it drew. */
  render(seconds: number): boolean {
    if (!this.rig.glide(seconds) && !this.isStale) return false;
    this.isStale = false;
    this.bodies.visible = this.overlays.visible = this.picture !== undefined;
    this.scenery.surround(this.rig.camera, this.rig.controls.target);
    this.renderer.render(this.scenery, this.rig.camera);
    return true;
  }

  private resize(): void {
    const { clientWidth, clientHeight } = this.renderer.domElement;
    this.renderer.setDrawingBufferSize(clientWidth, clientHeight, Math.min(devicePixelRatio, 2));
    this.rig.camera.aspect = clientWidth / Math.max(clientHeight, 1);
    this.isStale = true;
    this.render(0);
  }
}

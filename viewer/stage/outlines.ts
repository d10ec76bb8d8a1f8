import {
  BoxGeometry,
  BufferGeometry,
  Color,
  EdgesGeometry,
  Float32BufferAttribute,
  LineBasicMaterial,
  LineSegments,
  Quaternion,
  Vector3,
} from 'three';
import type { Part } from '../protocol.js';
import type { Meshes } from './meshes.js';
import type { Poses } from './poses.js';

/** The ends of the edges of a cube from 0 to 1. */
const CORNERS = new EdgesGeometry(new BoxGeometry().translate(0.5, 0.5, 0.5)).attributes.position;

const [position, rotation, corner, span, size] = [
  new Vector3(),
  new Quaternion(),
  new Vector3(),
  new Vector3(),
  new Vector3(),
];

/** Boxes of lines, around parts that would hide or tint the whole picture if they were filled. */
export class Outlines extends LineSegments {
  constructor() {
    super(new BufferGeometry(), new LineBasicMaterial({ vertexColors: true, depthTest: false, transparent: true }));
    this.frustumCulled = false;
  }

  update(parts: readonly Part[], poses: Poses, meshes: Meshes, colorOf: (part: Part) => string): void {
    this.visible = parts.length > 0;
    if (!this.visible) return;
    const [points, colors]: number[][] = [[], []];
    for (const part of parts) {
      const [bounds, color] = [meshes.boundsOf(part), new Color(colorOf(part))];
      bounds.getSize(span);
      poses.place(position, rotation, part.body, part.pose);
      for (let at = 0; at < CORNERS.count; at++) {
        corner.fromBufferAttribute(CORNERS, at).multiply(span).add(bounds.min).multiply(size.fromArray(part.size));
        points.push(...corner.applyQuaternion(rotation).add(position));
        colors.push(...color);
      }
    }
    this.geometry.dispose();
    this.geometry = new BufferGeometry()
      .setAttribute('position', new Float32BufferAttribute(points, 3))
      .setAttribute('color', new Float32BufferAttribute(colors, 3));
  }
}

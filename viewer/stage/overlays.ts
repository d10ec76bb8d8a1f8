// Contacts, joints and centres of mass, drawn over the bodies.
import {
  BufferGeometry,
  CanvasTexture,
  Float32BufferAttribute,
  Group,
  LineBasicMaterial,
  LineSegments,
  Points,
  PointsMaterial,
  SRGBColorSpace,
  Vector3,
} from 'three';
import { PALETTE } from '../palette.js';
import { CONTACT_WIDTH } from '../protocol.js';
import type { Poses } from './poses.js';

export interface OverlayChoice {
  readonly contacts: boolean;
  readonly joints: boolean;
  readonly centers: boolean;
}

/** m. */
const NORMAL_LENGTH = 0.12;
const ON_TOP = { depthTest: false, transparent: true, fog: false };

/** A disc with a white rim. With `isQuartered`, the usual sign for a centre of mass. */
function dots(color: string, size: number, isQuartered = false): Points {
  const canvas = Object.assign(document.createElement('canvas'), { width: 32, height: 32 });
  const context = canvas.getContext('2d') as CanvasRenderingContext2D;
  const fill = (style: string, radius: number, from: number, to: number): void => {
    context.fillStyle = style;
    context.beginPath();
    context.moveTo(16, 16);
    context.arc(16, 16, radius, (from * Math.PI) / 2, (to * Math.PI) / 2);
    context.fill();
  };
  fill('#fff', 16, 0, 4);
  fill(color, 13, 0, 4);
  if (isQuartered) for (const quarter of [0, 2]) fill('#fff', 11, quarter, quarter + 1);
  const map = Object.assign(new CanvasTexture(canvas), { colorSpace: SRGBColorSpace });
  return new Points(new BufferGeometry(), new PointsMaterial({ map, size, sizeAttenuation: false, ...ON_TOP }));
}

function lines(color: string): LineSegments {
  return new LineSegments(new BufferGeometry(), new LineBasicMaterial({ color, ...ON_TOP }));
}

export class Overlays extends Group {
  private readonly marks = {
    normals: lines(PALETTE.contact),
    contacts: dots(PALETTE.contact, 6),
    arms: lines(PALETTE.joint),
    anchors: dots(PALETTE.joint, 7),
    centers: dots(PALETTE.center, 9, true),
    groupCenters: dots(PALETTE.center, 20, true),
  };

  constructor() {
    super();
    this.renderOrder = 1;
    Object.values(this.marks).forEach((mark, order) => {
      this.add(Object.assign(mark, { frustumCulled: false, renderOrder: order }));
    });
  }

  update(poses: Poses, choice: OverlayChoice): void {
    const points: Partial<Record<string, number[]>> = {
      ...(choice.contacts && traceContacts(poses)),
      ...(choice.joints && traceJoints(poses)),
      ...(choice.centers && traceCenters(poses)),
    };
    for (const [name, mark] of Object.entries(this.marks)) {
      const values = points[name] ?? [];
      mark.visible = values.length > 0;
      if (!mark.visible) continue;
      mark.geometry.dispose();
      mark.geometry = new BufferGeometry().setAttribute('position', new Float32BufferAttribute(values, 3));
    }
  }
}

const [point, other] = [new Vector3(), new Vector3()];

function traceContacts({ frame: { contacts: found = new Float64Array(0) }, origin }: Poses): Record<string, number[]> {
  const [contacts, normals]: number[][] = [[], []];
  for (let at = 0; at < found.length; at += CONTACT_WIDTH) {
    point.fromArray(found, at).sub(origin);
    contacts.push(...point);
    normals.push(
      ...point,
      ...other
        .fromArray(found, at + 3)
        .multiplyScalar(NORMAL_LENGTH)
        .add(point),
    );
  }
  return { contacts, normals };
}

/** From one body's centre of mass to its anchor, on to the other anchor, and on to the other centre. */
function traceJoints(poses: Poses): Record<string, number[]> {
  const [anchors, arms]: number[][] = [[], []];
  const { joints, bodies } = poses.frame.layout;
  for (const { ends, isEnabled } of joints) {
    if (!isEnabled) continue;
    for (const { body, anchor } of ends) {
      anchors.push(...poses.point(point, body, anchor));
      if (bodies[body].type !== 'static') arms.push(...point, ...poses.center(other, body));
    }
    arms.push(...anchors.slice(-6));
  }
  return { anchors, arms };
}

/** One for each body that the solver sees: a free body, or a group that can move. */
function traceCenters(poses: Poses): Record<string, number[]> {
  const { layout, roots } = poses.frame;
  const groups = new Map<number, { moment: Vector3; mass: number; isAlone: boolean }>();
  layout.bodies.forEach(({ mass }, slot) => {
    const root = roots[slot];
    if (mass === 0 || layout.bodies[root].type === 'static') return;
    const group = groups.get(root) ?? { moment: new Vector3(), mass: 0, isAlone: true };
    group.moment.addScaledVector(poses.center(point, slot), mass);
    group.mass += mass;
    group.isAlone &&= root === slot;
    groups.set(root, group);
  });
  const [centers, groupCenters]: number[][] = [[], []];
  for (const { moment, mass, isAlone } of groups.values()) {
    (isAlone ? centers : groupCenters).push(...moment.divideScalar(mass));
  }
  return { centers, groupCenters };
}

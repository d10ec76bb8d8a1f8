// The quarry's two drivers: first the loader's, then the truck's.
import type { ReadonlyJoint } from '../world/joint/joint.js';
import { math } from '../world/math.js';
import type { ReadonlyWorld } from '../world/world.js';
import {
  type Controls,
  chassisOf,
  type Driver,
  driveLeg,
  hold,
  type Leg,
  meanwhile,
  PACE_A_TICK,
  PARKED,
  type Script,
  SETTLING_TICKS,
} from './driver.js';
import { DUMP_TRUCK, type DumpTruck, FULL_TIP } from './dump-truck.js';
import { LOADER, type Loader, REACH } from './loader.js';
import { clamp } from './parts.js';
import { BAY_FRONT, type QuarryState, TRUCK_START } from './quarry.js';

/** rad: the boom's angle, and the bucket's against the chassis. */
interface Posture {
  readonly boom: number;
  readonly bucket: number;
}

const DIGGING = { boom: 0.01, bucket: -0.02 };
const CARRYING = { boom: 0.2, bucket: 0.8 };
const RAISED = { boom: 1.3, bucket: 0.8 };
const DUMPING = { boom: 1.3, bucket: -0.85 };
const EMPTY = { boom: 1.3, bucket: 0 };
/** rad off a posture at which a lever is at its stop, and at which the posture is reached. */
const [FULL_LEVER, CLOSE_ENOUGH] = [0.12, 0.04];
/** A driver waits no longer than this for the hydraulics. */
const MAX_WAIT = 300;
/** m/s. */
const [DIGGING_SPEED, YARD_SPEED, TRUCK_SPEED] = [1, 2, 4];
/** m from the loader's middle to the truck's as it dumps, and from its lip to the back of the bay as it curls. */
const [DUMPING_DISTANCE, LIP_CLEARANCE] = [4.6, 0.2];
/** m into the bay. */
const [FIRST_CUT, FURTHER_CUT] = [2.4, 0.6];
/** m along X, beyond the rough ground. */
export const TIP_PLACE = 24;

function* loadTruck(world: ReadonlyWorld, loader: Loader, back: number, scoops: number): Script {
  const chassis = chassisOf(world, loader);
  const [boom, bucket] = [loader.boom, loader.bucket].map((id) => world.getJoint(id) as ReadonlyJoint);
  const errors = (aim: Posture): number[] => [aim.boom - boom.position, aim.bucket - boom.position - bucket.position];
  const levers = (aim: Posture): Controls => {
    const [lift, tilt] = errors(aim).map((error) => clamp(error / FULL_LEVER, 1));
    return { lift, tilt };
  };
  const drive = (aim: Posture, leg: Leg): Script => meanwhile(driveLeg(LOADER, chassis, leg), () => levers(aim));
  function* reach(aim: Posture, feet: Controls = PARKED): Script {
    const isThere = (): boolean => errors(aim).every((error) => Math.abs(error) < CLOSE_ENOUGH);
    for (let tick = 0; tick < MAX_WAIT && !isThere(); tick++) yield { ...feet, ...levers(aim) };
  }
  /** A quarter turn at full left lock: backward to face the truck, forward to face the bay. */
  function* swing(aim: Posture, sign: number): Script {
    const facing = (): number => math.rotate(chassis.rotation, [1, 0, 0])[sign < 0 ? 'x' : 'z'];
    for (let tick = 1; tick < 2 * MAX_WAIT && facing() > 0.1; tick++) {
      const pace = Math.min(tick * PACE_A_TICK, YARD_SPEED);
      yield { throttle: (sign * pace) / LOADER.topSpeed, steer: -1, ...levers(aim) };
    }
  }

  const { turningRadius, wheelbase } = LOADER;
  for (let scoop = 0; scoop < scoops; scoop++) {
    // Each scoop goes to another part of the bed.
    const lane = TRUCK_START.x + (scoop % 2 === 0 ? 0.2 : -0.5);
    const lip = Math.min(BAY_FRONT + FIRST_CUT + scoop * FURTHER_CUT, back - LIP_CLEARANCE);
    yield* drive(DIGGING, { along: 'x', lane: 0, to: lip - REACH, speed: DIGGING_SPEED });
    yield* reach(CARRYING, { throttle: 0.04 });
    yield* drive(CARRYING, { along: 'x', lane: 0, to: lane + turningRadius + wheelbase / 2, speed: -YARD_SPEED });
    yield* swing(RAISED, -1);
    yield* reach(RAISED);
    yield* drive(RAISED, { along: 'z', lane, to: TRUCK_START.z - DUMPING_DISTANCE, speed: YARD_SPEED });
    yield* reach(DUMPING);
    yield* hold(PARKED, 45);
    yield* reach(EMPTY);
    yield* drive(EMPTY, { along: 'z', lane, to: TRUCK_START.z - DUMPING_DISTANCE - 2, speed: -YARD_SPEED });
    if (scoop === scoops - 1) return;
    yield* drive(CARRYING, { along: 'z', lane, to: wheelbase / 2 - turningRadius, speed: -YARD_SPEED });
    yield* swing(DIGGING, 1);
  }
}

function* cartAway(world: ReadonlyWorld, truck: DumpTruck): Script {
  const chassis = chassisOf(world, truck);
  const leg = { along: 'x', lane: TRUCK_START.z } as const;
  yield* driveLeg(DUMP_TRUCK, chassis, { ...leg, to: TIP_PLACE, speed: TRUCK_SPEED, braking: 3 });
  const hoist = world.getJoint(truck.hoist) as ReadonlyJoint;
  while (hoist.position < FULL_TIP - CLOSE_ENOUGH) yield { ...PARKED, lift: 1 };
  // Pulling forward frees what the heap holds back.
  yield* driveLeg(DUMP_TRUCK, chassis, { ...leg, to: TIP_PLACE + 3, speed: 1 });
}

/** Loads the truck with so many scoops, drives it over the rough ground, brakes, and tips. Then both stay parked. */
export function quarryDriver(start = SETTLING_TICKS, scoops = 2): Driver<QuarryState> {
  let scripts: Script[] | undefined;
  return (world, { loader, truck, back }) => {
    if (world.tick < start) return [PARKED, PARKED];
    scripts ??= [loadTruck(world, loader, back, scoops), cartAway(world, truck)];
    const loading = scripts[0].next().value;
    return loading ? [loading, PARKED] : [PARKED, scripts[1].next().value ?? PARKED];
  };
}

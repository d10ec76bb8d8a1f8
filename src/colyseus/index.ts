export { type HostedRoom, type HostRoomOptions, hostRoom } from './room.js';
export { ColyseusTransport } from './transport.js';

// cairn as it runs where a content security policy forbids WebAssembly.
export { create } from '../cairn.js';

Reflect.deleteProperty(globalThis, 'WebAssembly');

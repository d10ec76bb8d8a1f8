// Loaded before a program, with `node --import`, it says at the end how often the program called into WebAssembly.
const { Instance } = WebAssembly;
let calls = 0;

function counted(exported) {
  if (typeof exported !== 'function') return exported;
  return (...values) => {
    calls++;
    return exported(...values);
  };
}

WebAssembly.Instance = class {
  constructor(module, imports) {
    const { exports } = new Instance(module, imports);
    // Only the unpacker has no imports.
    this.exports = !imports
      ? exports
      : Object.fromEntries(Object.entries(exports).map(([name, value]) => [name, counted(value)]));
  }
};
process.on('exit', () => console.log(`Kernel calls: ${calls}`));

// One generator on its own: the package's main file would bring in Node's crypto module.
declare module 'seedrandom/lib/tychei.js' {
  import type { tychei } from 'seedrandom';

  const generator: typeof tychei;
  export default generator;
}

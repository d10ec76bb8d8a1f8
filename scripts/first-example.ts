// Prints the first TypeScript example of a Markdown page, as JavaScript.
import { readFileSync } from 'node:fs';
import { examplesOf, toJavaScript } from './examples.js';

const page = process.argv[2];
const [first] = examplesOf(readFileSync(page, 'utf8'));
if (!first) throw new Error(`${page} has no ts example.`);
console.log(toJavaScript(first.code));

// @module-tag slow
// The TypeScript examples of release 0.2.0, as they were written, against the built package.
import { expect, test } from 'vitest';
import { userProject } from '../support/user-project.js';
import { openRelease } from './release.js';

const modules = openRelease('0.2.0').examples('ts');
const project = userProject(Object.values(modules));

test.each(Object.entries(modules))('%s compiles and runs', (_, code) => {
  expect(project.errorsOf(code)).toEqual([]);
  expect(project.run(code)).toMatchObject({ status: 0, stderr: '' });
});

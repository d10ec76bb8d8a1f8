import { matchers } from 'cairn-physics/testing';
import { expect } from 'vitest';

expect.extend(matchers);

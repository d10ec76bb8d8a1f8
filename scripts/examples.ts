// The TypeScript examples of a Markdown page.
import ts from 'typescript';

export interface Example {
  /** Of the opening fence, from 1. */
  readonly line: number;
  readonly code: string;
}

export function examplesOf(page: string): Example[] {
  return Array.from(page.matchAll(/^ *```(?:ts|typescript)\b.*\n([\s\S]*?)^ *```/gm), (match) => ({
    line: page.slice(0, match.index).split('\n').length,
    code: match[1],
  }));
}

export function toJavaScript(code: string): string {
  return ts.transpile(code, { target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.ES2022 });
}

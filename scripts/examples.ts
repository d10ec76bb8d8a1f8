// The examples of a Markdown page.
import ts from 'typescript';

export interface Example {
  /** Of the opening fence, from 1. */
  readonly line: number;
  readonly code: string;
}

/** `language` is a pattern for the word after the fence. */
export function examplesOf(page: string, language = 'ts|typescript'): Example[] {
  const block = new RegExp(String.raw`^ *\`{3}(?:${language})\b.*\n([\s\S]*?)^ *\`{3}`, 'gm');
  return Array.from(page.matchAll(block), (match) => ({
    line: page.slice(0, match.index).split('\n').length,
    code: match[1],
  }));
}

export function toJavaScript(code: string): string {
  return ts.transpile(code, { target: ts.ScriptTarget.ES2022, module: ts.ModuleKind.ES2022 });
}

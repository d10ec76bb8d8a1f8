import { readFileSync, writeFileSync } from 'node:fs';

/**
 * Puts each section between the page's `<!-- bench NAME -->` and the next `<!-- end -->`. Other text stays, as do
 * the sections that are not given.
 */
export function fillPage(path: string, sections: ReadonlyMap<string, string>): void {
  const filled = new Set<string>();
  const page = readFileSync(path, 'utf8').replace(
    /<!-- bench (\w+) -->(?:(?!<!--).)*<!-- end -->/gs,
    (old, name: string) => {
      filled.add(name);
      return sections.has(name) ? `<!-- bench ${name} -->\n\n${sections.get(name)}\n\n<!-- end -->` : old;
    },
  );
  writeFileSync(path, page);
  for (const name of sections.keys())
    if (!filled.has(name)) console.error(`${path} has no <!-- bench ${name} --> followed by <!-- end -->.`);
}

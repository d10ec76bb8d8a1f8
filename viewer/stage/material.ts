// Makes a three.js material take each part's pose, size and colour from a texture.
import type { IUniform, Material, Texture } from 'three';

/** A part's texels: its position and pattern, its rotation, its size, and its colour. */
export const TEXELS_A_PART = 4;
export const TEXTURE_WIDTH = 1024;

/** What is drawn on a surface, so that its motion shows. */
export const PATTERN = { none: 0, grid: 1, quarters: 2, edges: 3, wheel: 4 } as const;

const VARYINGS = `
varying vec3 vPlace;
varying vec3 vFacing;
flat varying vec3 vSize;
flat varying vec4 vPaint;
`;

const VERTEX = `
attribute float slot;
uniform highp sampler2D parts;
${VARYINGS}
vec4 texel(int offset) {
  int at = ${TEXELS_A_PART} * int(slot) + offset;
  return texelFetch(parts, ivec2(at % ${TEXTURE_WIDTH}, at / ${TEXTURE_WIDTH}), 0);
}
vec3 turned(vec3 v) {
  vec4 q = texel(1);
  return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v);
}
`;

const PLACING = `
vSize = texel(2).xyz;
vPlace = position * vSize;
vFacing = normal;
vPaint = vec4(texel(3).rgb, texel(0).w);
vec3 transformed = texel(0).xyz + turned(vPlace);
`;

const FRAGMENT = `
uniform float pixelRatio;
${VARYINGS}
// Lines fade out before they crowd.
float gridLine(vec2 place) {
  vec2 pixel = fwidth(place) + 1e-6;
  vec2 line = (1.0 - min(abs(fract(place - 0.5) - 0.5) / pixel, 1.0)) * (1.0 - smoothstep(0.03, 0.25, pixel));
  return max(line.x, line.y);
}
float patternShade() {
  vec3 pixel = fwidth(vPlace) + 1e-7;
  vec3 inside = (vSize - abs(vPlace)) / pixel + 1e3 * abs(vFacing);
  float edge = 1.0 - smoothstep(0.4, 1.4, min(inside.x, min(inside.y, inside.z)));
  float grid = step(0.5, vFacing.y) * (0.11 * gridLine(vPlace.xz) + 0.14 * gridLine(vPlace.xz / 10.0));
  vec2 side = clamp(vPlace.xz / pixel.xz, -1.0, 1.0);
  float hub = step(0.5, abs(vFacing.y)) * clamp((0.55 * vSize.x - length(vPlace.xz)) / pixel.x, 0.0, 1.0);
  // The sun alone would not show a gentle slope.
  float relief = clamp(dot(vFacing.xz, vec2(-0.5, 0.4)), -0.15, 0.08) * step(0.5, vFacing.y);
  if (vPaint.w == ${PATTERN.grid}.0) return 1.0 + relief - grid;
  if (vPaint.w == ${PATTERN.wheel}.0) return mix(0.8, 6.0 + 2.0 * side.x * side.y, hub);
  if (vPaint.w == ${PATTERN.quarters}.0) return 0.87 + 0.13 * side.x * side.y;
  return vPaint.w == ${PATTERN.edges}.0 ? 1.0 - 0.3 * edge : 1.0;
}
`;

/** The pattern is less see-through than the rest, which gives a glass wall its edges. */
const PAINTING = `
float shade = patternShade();
#ifdef HATCH_SLOPE
if (mod((gl_FragCoord.y - float(HATCH_SLOPE) * gl_FragCoord.x) / pixelRatio, 11.0) >= 2.5) discard;
#endif
diffuseColor = vec4(vPaint.rgb * shade, min(diffuseColor.a + max(1.0 - shade, 0.0), 1.0));
`;

export function posedBy<Kind extends Material>(material: Kind, parts: IUniform<Texture>): Kind {
  material.onBeforeCompile = (shader) => {
    shader.uniforms.parts = parts;
    shader.uniforms.pixelRatio = { value: Math.min(devicePixelRatio, 2) };
    shader.vertexShader =
      VERTEX +
      shader.vertexShader
        .replace('#include <beginnormal_vertex>', 'vec3 objectNormal = turned(normal);')
        .replace('#include <begin_vertex>', PLACING);
    shader.fragmentShader = FRAGMENT + shader.fragmentShader.replace('#include <color_fragment>', PAINTING);
  };
  return material;
}

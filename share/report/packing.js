// Reads what analysis/report/page/packing.c has packed.
async function unpackBytes(text) {
  const binary = atob(text), deflated = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) deflated[index] = binary.charCodeAt(index);
  return new Uint8Array(await new Response(new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer());
}

const unpackJson = async text => JSON.parse(new TextDecoder().decode(await unpackBytes(text)));

/** Gives a function that gives one number after the other. */
async function unpackNumbers(text) {
  const bytes = await unpackBytes(text);
  let at = 0;
  return () => {
    let number = 0, factor = 1;
    for (; bytes[at] >= 128; factor *= 128) number += (bytes[at++] - 128) * factor;
    return number + bytes[at++] * factor;
  };
}

const signed = number => number % 2 ? -(number + 1) / 2 : number / 2;

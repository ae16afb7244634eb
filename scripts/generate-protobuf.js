import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const schema = fileURLToPath(new URL('../src/opamp/opamp.proto', import.meta.url));
const output = fileURLToPath(new URL('../src/opamp/generated/opamp.js', import.meta.url));

// The codec needs only encode and decode.
const UNUSED = ['create', 'verify', 'convert', 'delimited', 'typeurl', 'service'];

/** Writes the static encoders and decoders for the OpAMP schema, and their types. */
export async function generateProtobuf() {
  // Imported late, so that this file loads before the development dependencies are installed.
  const { default: pbjs } = await import('protobufjs-cli/pbjs.js');
  await mkdir(dirname(output), { recursive: true });
  await promisify(pbjs.main)([
    ...['--target', 'static-module', '--wrap', 'esm', '--root', 'tidegate'],
    ...['--dts', '--force-long', '--out', output],
    ...UNUSED.map((feature) => `--no-${feature}`),
    schema,
  ]);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await generateProtobuf();

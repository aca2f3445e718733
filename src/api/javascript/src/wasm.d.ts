// The bundler supplies it: the module, compressed with gzip.
declare module "#wasm" {
  const packed: Uint8Array<ArrayBuffer>;
  export default packed;
}

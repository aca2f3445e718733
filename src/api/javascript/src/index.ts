// Encrypt to a policy over attributes. The keys and encrypted files are those of the command.
export type {
  Data,
  DataKeyStore,
  DecryptorOptions,
  EncryptorOptions,
  Message,
  MessageOptions,
  Source,
  WithContext,
} from "./ciphers.js";
export { Decryptor, decrypt, Encryptor, encrypt } from "./ciphers.js";
export {
  AccessDenied,
  CpabeError,
  Damaged,
  InvalidInput,
  NoDataKey,
  NotArrived,
  NotInVault,
  StalePublicKey,
  UntrustedSigner,
  WrongPassphrase,
} from "./errors.js";
export type { Stored } from "./host.js";
export type { Demand, Facts, KeyLike, KeyOptions, Keys } from "./keys.js";
export { checkPolicy, inspect, Key, text } from "./keys.js";
export type { CommonOptions } from "./module.js";
export type { VaultEntry, VaultOptions, VaultStorage } from "./vaults.js";
export { Vault } from "./vaults.js";

// The errors, one for each status of the C library and for the reasons that need handling.

/** The system failed, or the operation was refused. It is also the base of the others. */
export class CpabeError extends Error {
  override name = "CpabeError";
  /** The exit code that the command gives for the same failure. */
  readonly code: number = 1;
  /** Its cause, for a program to test: such as "revoked", "context" or "no-data-key". */
  readonly reason: string;

  constructor(message: string, reason = "failed") {
    super(message);
    this.reason = reason;
  }
}

/** A key has a passphrase, and it was not given or is wrong. */
export class WrongPassphrase extends CpabeError {
  override name = "WrongPassphrase";
}

/** A record's data key is not in the store, or not yet. */
export class NoDataKey extends CpabeError {
  override name = "NoDataKey";
}

/** A part or an object that a vault needs is not there yet. */
export class NotArrived extends CpabeError {
  override name = "NotArrived";
}

/** The vault has no such path, as far as the keys open it. */
export class NotInVault extends CpabeError {
  override name = "NotInVault";
}

/** An argument, a policy or an attribute is invalid, or a file is of the wrong kind. */
export class InvalidInput extends CpabeError {
  override name = "InvalidInput";
  override readonly code: number = 2;
}

/** No key satisfies the policy. The message says what is lacking. */
export class AccessDenied extends CpabeError {
  override name = "AccessDenied";
  override readonly code: number = 3;
}

/** A file or a key is damaged, forged, or from a later version. */
export class Damaged extends CpabeError {
  override name = "Damaged";
  override readonly code: number = 4;
}

/** The public key is past its last day. */
export class StalePublicKey extends Damaged {
  override name = "StalePublicKey";
}

/** A signer was demanded, and the file's is missing, forged, revoked or someone else. */
export class UntrustedSigner extends Damaged {
  override name = "UntrustedSigner";
}

const byStatus: Record<number, typeof CpabeError> = {
  2: InvalidInput,
  3: AccessDenied,
  4: Damaged,
};
const byReason: Record<string, typeof CpabeError> = {
  "1 passphrase": WrongPassphrase,
  "1 no-data-key": NoDataKey,
  "1 not-arrived": NotArrived,
  "1 not-found": NotInVault,
  "4 stale-public-key": StalePublicKey,
  "4 signer": UntrustedSigner,
};

/** @internal For the page, which words its own advice. `reason` is a row of base/reasons.inc. */
export const details = new WeakMap<object, { reason: string; cause: string }>();

/** @internal */
export function errorFor(status: number, reason: string, message: string): CpabeError {
  return new (byReason[`${status} ${reason}`] ?? byStatus[status] ?? CpabeError)(message, reason);
}

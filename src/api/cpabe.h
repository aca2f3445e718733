/* libcpabe: encrypt to a policy over attributes. cpabe(3) is the reference.
 *
 * Text is UTF-8 and ends in a NUL. Threads may share every handle, except that options must not be
 * changed while they are in use. Callbacks run on the thread that made the call. Wherever
 * `options`, `facts` or `error` is a parameter, it may be null.
 *
 * No structure here will change. Later versions add functions, names of options, reasons, and
 * fields in JSON.
 */
#ifndef CPABE_H
#define CPABE_H

#include <stddef.h>

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif
#ifdef __cplusplus
extern "C" {
#endif

/* Such as "0.3.0". */
const char* cpabe_version(void);

/* Errors and warnings */

/* The same numbers as the command's exit codes. */
typedef enum cpabe_status {
  CPABE_OK = 0,
  CPABE_FAILED = 1,             /* the system failed, or the operation was refused */
  CPABE_INVALID = 2,            /* a bad argument, policy or attribute, or the wrong kind of file */
  CPABE_DENIED = 3,             /* no key satisfies the policy */
  CPABE_DAMAGED = 4,            /* damaged, forged or stale, or not signed as demanded */
  CPABE_STATUS_MAX = 0x7fffffff /* never returned; it fixes the type's size */
} cpabe_status;

/* Treat a reason that you do not know as CPABE_REASON_OTHER. */
typedef enum cpabe_reason {
  CPABE_REASON_OTHER = 0,
  CPABE_REASON_MEMORY = 1,
  CPABE_REASON_CALLBACK = 2,
  CPABE_REASON_PASSPHRASE = 3,
  CPABE_REASON_STALE_PUBLIC_KEY = 4,
  CPABE_REASON_FINGERPRINT = 5,
  CPABE_REASON_NOT_DECLARED = 6,
  CPABE_REASON_ACCESS_CHANGE = 7,
  CPABE_REASON_SIGNER = 8,
  CPABE_REASON_SIGNED_FOR_OTHERS = 9,
  CPABE_REASON_ARGUMENT = 10,
  CPABE_REASON_TOO_LARGE = 11,
  CPABE_REASON_DOUBTFUL = 12,
  CPABE_REASON_LACKS_ATTRIBUTE = 13,
  CPABE_REASON_REVOKED = 14,
  CPABE_REASON_EXPIRED = 15,
  CPABE_REASON_OTHER_AUTHORITY = 16,
  CPABE_REASON_CONTEXT = 17,
  CPABE_REASON_NO_DATA_KEY = 18,
  CPABE_REASON_NOT_ARRIVED = 19,
  CPABE_REASON_NOT_FOUND = 20,
  CPABE_REASON_MAX = 0x7fffffff /* likewise */
} cpabe_reason;

typedef struct cpabe_error cpabe_error;

cpabe_status cpabe_error_status(const cpabe_error* error); /* CPABE_OK for null */
cpabe_reason cpabe_error_reason(const cpabe_error* error);
/* Such as "no-data-key". It lasts as long as the error. */
const char* cpabe_error_reason_name(const cpabe_error* error);
const char* cpabe_error_message(const cpabe_error* error); /* lasts as long as the error */
void cpabe_error_free(cpabe_error* error);

/* Options. Their names are those of the command's long options. A function refuses any that it
 * does not take. */

typedef struct cpabe_options cpabe_options;
/* The warning lasts until the callback returns. */
typedef void cpabe_warning_fn(void* user, const cpabe_error* warning);

cpabe_options* cpabe_options_new(void); /* null if there is no memory */
/* `value` is null for a flag. If this fails, so does every call that is given these options. */
cpabe_status cpabe_options_add(cpabe_options* options, const char* name, const char* value);
void cpabe_options_on_warning(cpabe_options* options, cpabe_warning_fn* callback, void* user);
void cpabe_options_free(cpabe_options* options);

/* Bytes in and out */

/* Made by the library, with a NUL after its last byte. It is {NULL, 0} after a failure. */
typedef struct cpabe_buffer {
  unsigned char* data;
  size_t size;
} cpabe_buffer;

void cpabe_buffer_free(cpabe_buffer* buffer); /* wipes it first */

/* Each callback sets `*count` to the number of bytes that it moved, and returns 0; anything else
 * is a failure. A read of no bytes is the end, and a write must take at least one. */
typedef int cpabe_read_fn(void* source, void* data, size_t size, size_t* count);
typedef int cpabe_write_fn(void* sink, const void* data, size_t size, size_t* count);

/* A context: bytes that a message is bound to, and that are not stored. {NULL, 0} or a null pointer
 * to it stands for none, which differs from an empty one. */
typedef struct cpabe_bytes {
  const void* data;
  size_t size;
} cpabe_bytes;

/* A store of data keys, in place of the option "data-keys". `id` is 32 hex digits. `put` sets
 * `*count` to `size` once the bytes are durable. `get` passes them to `writer`, or nothing if they
 * are not there. Both return 0 unless they fail. An encryptor needs only the first, and a decryptor
 * the second; `user` must outlive those. */
typedef int cpabe_put_fn(void* user, const char* id, const void* data, size_t size, size_t* count);
typedef int cpabe_get_fn(void* user, const char* id, cpabe_write_fn* writer, void* sink);

void cpabe_options_set_data_keys(cpabe_options* options, cpabe_put_fn* put, cpabe_get_fn* get,
                                 void* user);

/* One message of a batch. The caller sets the first three fields, and the call sets the rest. */
typedef struct cpabe_record {
  const void* data;
  size_t size;
  const char* policy; /* for encrypting and rewrapping; may be null */
  cpabe_buffer output;
  cpabe_buffer facts;
  cpabe_error* error;
} cpabe_record;

void cpabe_records_clear(cpabe_record* records, size_t count); /* frees what a call has set */
/* All their outputs, one after another, for a language in which each foreign call is slow. */
cpabe_status cpabe_records_join(const cpabe_record* records, size_t count, cpabe_buffer* outputs,
                                cpabe_error** error);

/* Keys: a public key, a user's key, a master key or a signing key */

typedef struct cpabe_key cpabe_key;

/* A public key is read again whenever its file changes, and a decryptor picks up the renewal
 * of a user's key. */
cpabe_status cpabe_key_load(const char* path, const cpabe_options* options, cpabe_key** key,
                            cpabe_error** error);
cpabe_status cpabe_key_parse(const void* data, size_t size, const cpabe_options* options,
                             cpabe_key** key, cpabe_error** error);
/* Its file as it was when the key was read, in UTF-8, and under its passphrase if it has one. */
cpabe_status cpabe_key_contents(const cpabe_key* key, cpabe_buffer* contents, cpabe_error** error);
const char* cpabe_key_fingerprint(const cpabe_key* key); /* its authority's, in hex */
void cpabe_key_free(cpabe_key* key);

/* The authority. A new key comes back as the bytes of its file. */

cpabe_status cpabe_setup(const char* directory, const cpabe_options* options, cpabe_error** error);
cpabe_status cpabe_issue(const char* directory, const cpabe_key* master,
                         const char* const* attributes, size_t count, const cpabe_options* options,
                         cpabe_buffer* key, cpabe_error** error);
cpabe_status cpabe_revoke(const char* directory, const cpabe_key* master,
                          const cpabe_options* options, cpabe_error** error);
cpabe_status cpabe_declare(const char* directory, const cpabe_key* master,
                           const char* const* attributes, size_t count,
                           const cpabe_options* options, cpabe_error** error);
cpabe_status cpabe_delegate(const cpabe_key* parent, const char* const* attributes, size_t count,
                            const cpabe_options* options, cpabe_buffer* key, cpabe_error** error);

/* Encrypting. `policy` may be null; it is ANDed with the encryptor's own, if that has one. */

typedef struct cpabe_encryptor cpabe_encryptor;

/* The keys are public keys, and a signing key if the outputs are to be signed. */
cpabe_status cpabe_encryptor_new(cpabe_key* const* keys, size_t count, const cpabe_options* options,
                                 cpabe_encryptor** encryptor, cpabe_error** error);
void cpabe_encryptor_free(cpabe_encryptor* encryptor);

cpabe_status cpabe_encrypt(cpabe_encryptor* encryptor, const char* policy, const void* data,
                           size_t size, cpabe_buffer* output, cpabe_error** error);
/* Each record fails alone. It returns the status of the first that does. */
cpabe_status cpabe_encrypt_batch(cpabe_encryptor* encryptor, cpabe_record* records, size_t count);
cpabe_status cpabe_encrypt_stream(cpabe_encryptor* encryptor, const char* policy,
                                  cpabe_read_fn* reader, void* source, cpabe_write_fn* writer,
                                  void* sink, cpabe_error** error);

/* The same with a context. `contexts` is null, or has one for each record. */
cpabe_status cpabe_encrypt_with_context(cpabe_encryptor* encryptor, const char* policy,
                                        const cpabe_bytes* context, const void* data, size_t size,
                                        cpabe_buffer* output, cpabe_error** error);
cpabe_status cpabe_encrypt_batch_with_contexts(cpabe_encryptor* encryptor, cpabe_record* records,
                                               const cpabe_bytes* contexts, size_t count);
cpabe_status cpabe_encrypt_stream_with_context(cpabe_encryptor* encryptor, const char* policy,
                                               const cpabe_bytes* context, cpabe_read_fn* reader,
                                               void* source, cpabe_write_fn* writer, void* sink,
                                               cpabe_error** error);

/* Decrypting. `facts` gets a JSON object about the signer, or stays empty if there is none. */

typedef struct cpabe_decryptor cpabe_decryptor;

/* The keys are those that open files, and the public keys to trust if a signer is demanded. */
cpabe_status cpabe_decryptor_new(cpabe_key* const* keys, size_t count, const cpabe_options* options,
                                 cpabe_decryptor** decryptor, cpabe_error** error);
void cpabe_decryptor_free(cpabe_decryptor* decryptor);

cpabe_status cpabe_decrypt(cpabe_decryptor* decryptor, const void* data, size_t size,
                           cpabe_buffer* output, cpabe_buffer* facts, cpabe_error** error);
cpabe_status cpabe_decrypt_batch(cpabe_decryptor* decryptor, cpabe_record* records, size_t count);
/* Only verified bytes are written, but they are the whole contents only if this succeeds. */
cpabe_status cpabe_decrypt_stream(cpabe_decryptor* decryptor, cpabe_read_fn* reader, void* source,
                                  cpabe_write_fn* writer, void* sink, cpabe_buffer* facts,
                                  cpabe_error** error);

cpabe_status cpabe_decrypt_with_context(cpabe_decryptor* decryptor, const cpabe_bytes* context,
                                        const void* data, size_t size, cpabe_buffer* output,
                                        cpabe_buffer* facts, cpabe_error** error);
cpabe_status cpabe_decrypt_batch_with_contexts(cpabe_decryptor* decryptor, cpabe_record* records,
                                               const cpabe_bytes* contexts, size_t count);
cpabe_status cpabe_decrypt_stream_with_context(cpabe_decryptor* decryptor,
                                               const cpabe_bytes* context, cpabe_read_fn* reader,
                                               void* source, cpabe_write_fn* writer, void* sink,
                                               cpabe_buffer* facts, cpabe_error** error);

/* Policies and existing files */

/* If there are secret keys among the keys, it returns CPABE_DENIED unless they satisfy the policy.
 */
cpabe_status cpabe_check_policy(const char* policy, cpabe_key* const* keys, size_t count,
                                const cpabe_options* options, cpabe_buffer* facts,
                                cpabe_error** error);
/* The keys are those that open the file, and the public keys of its new access. With a null policy,
 * the file keeps its own. Access that may be wider needs the option "allow-wider". */
cpabe_status cpabe_rewrap(const char* policy, cpabe_key* const* keys, size_t count,
                          const cpabe_options* options, cpabe_read_fn* reader, void* source,
                          cpabe_write_fn* writer, void* sink, cpabe_error** error);
cpabe_status cpabe_rewrap_with_context(const char* policy, const cpabe_bytes* context,
                                       cpabe_key* const* keys, size_t count,
                                       const cpabe_options* options, cpabe_read_fn* reader,
                                       void* source, cpabe_write_fn* writer, void* sink,
                                       cpabe_error** error);
/* A record's `facts` say whether it has changed. `contexts` is null, or has one for each record. */
cpabe_status cpabe_rewrap_batch(cpabe_key* const* keys, size_t key_count,
                                const cpabe_options* options, cpabe_record* records,
                                const cpabe_bytes* contexts, size_t count);
/* Describes an encrypted file or a key, as `cpabe inspect --json` does. */
cpabe_status cpabe_inspect(cpabe_read_fn* reader, void* source, const cpabe_options* options,
                           cpabe_buffer* facts, cpabe_error** error);

/* Reading a vault. A path in one is any bytes, with '/' between names. */

typedef struct cpabe_vault cpabe_vault;
typedef struct cpabe_vault_file cpabe_vault_file;

/* The keys are as for a decryptor. The handle shows the vault as it is during this call. */
cpabe_status cpabe_vault_open(const char* directory, cpabe_key* const* keys, size_t count,
                              const cpabe_options* options, cpabe_vault** vault,
                              cpabe_error** error);
void cpabe_vault_free(cpabe_vault* vault);
/* A line of JSON for each entry of those files, directories and patterns, or with none, for all. */
cpabe_status cpabe_vault_list(cpabe_vault* vault, const char* const* paths, size_t count,
                              cpabe_buffer* entries, cpabe_error** error);

/* `size` may be null. The file may outlive the vault's handle. */
cpabe_status cpabe_vault_file_open(cpabe_vault* vault, const char* path, cpabe_vault_file** file,
                                   unsigned long long* size, cpabe_error** error);
/* `*count` is less than `size` only at the end of the file. */
cpabe_status cpabe_vault_file_read(cpabe_vault_file* file, unsigned long long offset, void* data,
                                   size_t size, size_t* count, cpabe_error** error);
void cpabe_vault_file_free(cpabe_vault_file* file);

#ifdef __cplusplus
}
#endif
#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#endif

/* The C side of data_keys.py: our batch calls, and the loops of libsodium that they are held to.
 * Each works on `count` messages of SIZE bytes, and returns 0 unless something has failed. */
#include <cpabe.h>
#include <sodium.h>

enum { SIZE = 49, BATCH = 4096, TAG = 16 };

/* `data` holds messages of `size` bytes, one after another. Without policies, it decrypts them. */
int batches(void* cipher, const char* data, size_t size, size_t count, const char** policies,
            size_t policy_count) {
  static cpabe_record records[BATCH];
  int failed = 0;
  for (size_t first = 0; first < count; first += BATCH) {
    const size_t some = count - first < BATCH ? count - first : BATCH;
    for (size_t i = 0; i < some; ++i) {
      records[i].data = data + (first + i) * size;
      records[i].size = size;
      records[i].policy = policies != NULL ? policies[(first + i) % policy_count] : NULL;
    }
    failed |= (int)(policies != NULL ? cpabe_encrypt_batch(cipher, records, some)
                                     : cpabe_decrypt_batch(cipher, records, some));
    cpabe_records_clear(records, some);
  }
  return failed;
}

/* Not even the nonces cost anything here: each message's start serves as its own. */
static const unsigned char key[32];

int bare_encrypt(const unsigned char* plain, unsigned char* sealed, size_t count) {
  int failed = 0;
  for (size_t i = 0; i < count; ++i, plain += SIZE, sealed += SIZE + TAG) {
    failed |= crypto_aead_chacha20poly1305_ietf_encrypt(sealed, NULL, plain, SIZE, NULL, 0, NULL,
                                                        plain, key);
  }
  return failed;
}

int bare_decrypt(const unsigned char* plain, const unsigned char* sealed, size_t count) {
  unsigned char copy[SIZE];
  int failed = 0;
  for (size_t i = 0; i < count; ++i, plain += SIZE, sealed += SIZE + TAG) {
    failed |= crypto_aead_chacha20poly1305_ietf_decrypt(copy, NULL, NULL, sealed, SIZE + TAG, NULL,
                                                        0, plain, key);
  }
  return failed;
}

int bare_sign(const unsigned char* plain, unsigned char* signatures, size_t count) {
  unsigned char public_key[32], secret_key[64];
  int failed = crypto_sign_seed_keypair(public_key, secret_key, key);
  for (size_t i = 0; i < count; ++i) {
    failed |= crypto_sign_detached(signatures + 64 * i, NULL, plain + SIZE * i, SIZE, secret_key);
  }
  return failed;
}

int bare_verify(const unsigned char* plain, const unsigned char* signatures, size_t count) {
  unsigned char public_key[32], secret_key[64];
  int failed = crypto_sign_seed_keypair(public_key, secret_key, key);
  for (size_t i = 0; i < count; ++i) {
    failed |= crypto_sign_verify_detached(signatures + 64 * i, plain + SIZE * i, SIZE, public_key);
  }
  return failed;
}

/* Calls every function of libcpabe, on threads with 256 KiB of stack. It prints only failures. */
#define _POSIX_C_SOURCE 200809L

#include <cpabe.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check((condition), #condition, __LINE__)
#define OK(call) CHECK((call) == CPABE_OK)

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: %s\n", line, condition);
  exit(1);
}

static cpabe_key *master, *public_key, *ana, *signing_key;
static cpabe_encryptor* encryptor;
static cpabe_decryptor* decryptor;

/* Names and values in turn, and then NULL. They last until the next call. */
static cpabe_options* options_of(const char* name, ...) {
  static cpabe_options* options;
  va_list rest;
  cpabe_options_free(options);
  options = cpabe_options_new();
  va_start(rest, name);
  for (; name != NULL; name = va_arg(rest, const char*)) {
    OK(cpabe_options_add(options, name, va_arg(rest, const char*)));
  }
  va_end(rest);
  return options;
}

static void expect_error(cpabe_error** error, cpabe_status status, cpabe_reason reason,
                         const char* part) {
  if (strstr(cpabe_error_message(*error), part) == NULL) puts(cpabe_error_message(*error));
  CHECK(cpabe_error_status(*error) == status && cpabe_error_reason(*error) == reason);
  cpabe_error_free(*error);
}

static cpabe_key* key_from(cpabe_buffer* file) {
  cpabe_key* key;
  cpabe_buffer again;
  OK(cpabe_key_parse(file->data, file->size, NULL, &key, NULL));
  OK(cpabe_key_contents(key, &again, NULL));
  CHECK(again.size == file->size && memcmp(again.data, file->data, again.size) == 0);
  cpabe_buffer_free(&again);
  cpabe_buffer_free(file);
  return key;
}

/* Moves odd amounts at a time, and fails at the end of its room. */
typedef struct {
  unsigned char* data;
  size_t size, position;
  pthread_t owner;
} stream;

static stream stream_of(void* data, size_t size) {
  stream made = {data, size, 0, pthread_self()};
  return made;
}

static size_t advance(stream* file, size_t size) {
  CHECK(pthread_equal(file->owner, pthread_self()));
  if (size > 50001) size = 50001;
  if (size > file->size - file->position) size = file->size - file->position;
  file->position += size;
  return size;
}

static int read_stream(void* source, void* data, size_t size, size_t* count) {
  stream* file = source;
  *count = advance(file, size);
  memcpy(data, file->data + file->position - *count, *count);
  return 0;
}

static int write_stream(void* sink, const void* data, size_t size, size_t* count) {
  stream* file = sink;
  *count = advance(file, size);
  memcpy(file->data + file->position - *count, data, *count);
  return *count == 0;
}

static int read_without_count(void* source, void* data, size_t size, size_t* count) {
  (void)source, (void)data, (void)size, (void)count;
  return 0;
}

static void count_warning(void* user, const cpabe_error* warning) {
  CHECK(cpabe_error_status(warning) != CPABE_OK && *cpabe_error_message(warning) != '\0');
  advance(user, 1);
}

static void round_trip(const char* policy, cpabe_decryptor* reader, cpabe_status expected) {
  cpabe_buffer sealed, copy, facts;
  OK(cpabe_encrypt(encryptor, policy, "memo", 4, &sealed, NULL));
  CHECK(cpabe_decrypt(reader, sealed.data, sealed.size, &copy, &facts, NULL) == expected);
  CHECK(expected == CPABE_OK ? strcmp((char*)copy.data, "memo") == 0 : copy.data == NULL);
  CHECK(facts.data == NULL);
  cpabe_buffer_free(&sealed);
  cpabe_buffer_free(&copy);
}

static void create(void) {
  const char* attributes[] = {"staff", "level = 4"};
  const char* contractor = "contractor";
  cpabe_buffer file;
  OK(cpabe_setup("acme", NULL, NULL));
  OK(cpabe_key_load("acme/master.json", NULL, &master, NULL));
  OK(cpabe_key_load("acme/public.json", NULL, &public_key, NULL));
  OK(cpabe_declare("acme", master, &contractor, 1, options_of("negatable", NULL, NULL), NULL));
  OK(cpabe_issue("acme", master, attributes, 2, options_of("name", "ana", NULL), &file, NULL));
  ana = key_from(&file);
  OK(cpabe_issue("acme", master, attributes, 1, options_of("name", "bo", "signing", NULL, NULL),
                 &file, NULL));
  signing_key = key_from(&file);
  OK(cpabe_encryptor_new(&public_key, 1, options_of("threads", "3", NULL), &encryptor, NULL));
  OK(cpabe_decryptor_new(&ana, 1, options_of("threads", "3", NULL), &decryptor, NULL));
}

static void batches(void) {
  enum { count = 40 };
  cpabe_record plain[count], sealed[count];
  int i;
  memset(plain, 0xa5, sizeof plain);
  for (i = 0; i < count; ++i) {
    plain[i].data = "0123456789012345678901234567890123456789";
    plain[i].size = (size_t)i;
    plain[i].policy = i == 7 ? "a and" : i % 5 == 0 ? "audit" : "staff and not contractor";
  }
  CHECK(cpabe_encrypt_batch(encryptor, plain, count) == CPABE_INVALID);
  for (i = 0; i < count; ++i) {
    CHECK((plain[i].error != NULL) == (i == 7));
    sealed[i].data = plain[i].output.data;
    sealed[i].size = plain[i].output.size;
  }
  sealed[9].data = NULL;
  CHECK(cpabe_decrypt_batch(decryptor, sealed, count) == CPABE_DENIED);
  for (i = 0; i < count; ++i) {
    const cpabe_status status = cpabe_error_status(sealed[i].error);
    const cpabe_status of_whole_record = i % 5 == 0 ? CPABE_DENIED : CPABE_OK;
    CHECK(status == (i == 7 ? CPABE_DAMAGED : i == 9 ? CPABE_INVALID : of_whole_record));
    CHECK(sealed[i].output.size == (status == CPABE_OK ? (size_t)i : 0));
    CHECK(status != CPABE_OK || memcmp(sealed[i].output.data, plain[i].data, (size_t)i) == 0);
  }
  cpabe_records_clear(sealed, count);
  cpabe_records_clear(plain, count);
  OK(cpabe_encrypt_batch(encryptor, NULL, 0));
}

static void streams(void) {
  enum { size = 700000, room = 800000 };
  unsigned char *plain = calloc(size, 1), *sealed = malloc(room), *copy = malloc(room);
  stream in = stream_of(plain, size), out = stream_of(sealed, room);
  size_t sealed_size;
  cpabe_error* error;
  plain[size - 1] = 1;
  OK(cpabe_encrypt_stream(encryptor, "staff", read_stream, &in, write_stream, &out, NULL));
  sealed_size = out.position;
  in = stream_of(sealed, sealed_size), out = stream_of(copy, room);
  OK(cpabe_decrypt_stream(decryptor, read_stream, &in, write_stream, &out, NULL, NULL));
  CHECK(out.position == size && memcmp(plain, copy, size) == 0);

  in = stream_of(sealed, sealed_size - 1), out = stream_of(copy, room);
  cpabe_decrypt_stream(decryptor, read_stream, &in, write_stream, &out, NULL, &error);
  expect_error(&error, CPABE_DAMAGED, CPABE_REASON_OTHER, "does not verify");
  in = stream_of(sealed, sealed_size), out = stream_of(copy, size / 2);
  cpabe_decrypt_stream(decryptor, read_stream, &in, write_stream, &out, NULL, &error);
  expect_error(&error, CPABE_FAILED, CPABE_REASON_CALLBACK, "writes");
  out = stream_of(copy, room);
  cpabe_encrypt_stream(encryptor, "staff", read_without_count, NULL, write_stream, &out, &error);
  expect_error(&error, CPABE_FAILED, CPABE_REASON_CALLBACK, "reads");
  free(plain), free(sealed), free(copy);
}

static void* share_handles(void* unused) {
  const char* guest = "guest";
  cpabe_buffer file;
  round_trip("level >= 3", decryptor, CPABE_OK);
  batches();
  OK(cpabe_issue("acme", master, &guest, 1, NULL, &file, NULL));
  cpabe_buffer_free(&file);
  streams();
  return unused;
}

static void on_small_stacks(void* (*work)(void*), int count, void (*meanwhile)(void)) {
  pthread_t threads[4];
  pthread_attr_t attributes;
  int i;
  pthread_attr_init(&attributes);
  CHECK(pthread_attr_setstacksize(&attributes, 256 << 10) == 0);
  for (i = 0; i < count; ++i) CHECK(pthread_create(&threads[i], &attributes, work, NULL) == 0);
  if (meanwhile != NULL) meanwhile();
  for (i = 0; i < count; ++i) pthread_join(threads[i], NULL);
  pthread_attr_destroy(&attributes);
}

/* It changes the public key under the other threads. */
static void publish_revocations(void) {
  OK(cpabe_revoke("acme", master, options_of("serial", "900", "allow-unissued", NULL, NULL), NULL));
  OK(cpabe_revoke("acme", master, options_of("serial", "901", "allow-unissued", NULL, NULL), NULL));
}

static void deepest_policy(void) {
  enum { depth = 256 };
  static char policy[depth * 24];
  int i;
  for (i = 0; i < depth; ++i) strcat(policy, i % 2 == 0 ? "x or (" : "staff and (");
  strcat(policy, "staff");
  for (i = 0; i < depth; ++i) strcat(policy, ")");
  round_trip(policy, decryptor, CPABE_OK);
}

static void delegation(void) {
  const char* staff = "staff";
  cpabe_buffer file;
  cpabe_key* laptop;
  cpabe_decryptor* weaker;
  OK(cpabe_delegate(ana, &staff, 1, options_of("not", "contractor", NULL), &file, NULL));
  laptop = key_from(&file);
  OK(cpabe_decryptor_new(&laptop, 1, NULL, &weaker, NULL));
  cpabe_key_free(laptop);
  round_trip("staff and not contractor", weaker, CPABE_OK);
  round_trip("level >= 3", weaker, CPABE_DENIED);
  cpabe_decryptor_free(weaker);
}

static void signing(void) {
  cpabe_key *writing[2], *reading[2];
  cpabe_encryptor* signer;
  cpabe_decryptor* demanding;
  cpabe_buffer sealed, copy, facts;
  cpabe_error* error;
  writing[0] = reading[0] = public_key, writing[1] = signing_key, reading[1] = ana;
  CHECK(cpabe_encryptor_new(writing, 2, NULL, &signer, NULL) == CPABE_INVALID && signer == NULL);
  CHECK(cpabe_decryptor_new(reading, 2, NULL, &demanding, NULL) == CPABE_INVALID);
  OK(cpabe_encryptor_new(writing, 2, options_of("sign", NULL, "pad", NULL, NULL), &signer, NULL));
  OK(cpabe_decryptor_new(reading, 2, options_of("signer", "bo", NULL), &demanding, NULL));
  OK(cpabe_encrypt(signer, "staff", NULL, 0, &sealed, NULL));
  OK(cpabe_decrypt(demanding, sealed.data, sealed.size, &copy, &facts, NULL));
  CHECK(copy.size == 0 && strstr((char*)facts.data, "\"name\":\"bo\"") != NULL);
  cpabe_buffer_free(&copy), cpabe_buffer_free(&facts);
  round_trip("staff", demanding, CPABE_DAMAGED);

  OK(cpabe_revoke("acme", master, options_of("name", "bo", NULL), NULL));
  cpabe_decrypt(demanding, sealed.data, sealed.size, &copy, &facts, &error);
  expect_error(&error, CPABE_DAMAGED, CPABE_REASON_SIGNER, "revoked");
  cpabe_buffer_free(&sealed);
  cpabe_encryptor_free(signer);
  cpabe_decryptor_free(demanding);
}

static void rewrapping(void) {
  static unsigned char again[1 << 16];
  const char* like_guest = "guests = few";
  cpabe_key* keys[2];
  cpabe_buffer sealed, facts;
  cpabe_error* error;
  cpabe_options* options = options_of(NULL);
  stream in, out = stream_of(again, sizeof again), warnings = stream_of(NULL, 9);
  keys[0] = ana, keys[1] = public_key;
  OK(cpabe_encrypt(encryptor, "staff", "memo", 4, &sealed, NULL));
  in = stream_of(sealed.data, sealed.size);
  cpabe_options_on_warning(options, count_warning, &warnings);
  OK(cpabe_options_add(options, "allow-wider", NULL));
  OK(cpabe_rewrap("staff or audit", keys, 2, options, read_stream, &in, write_stream, &out, NULL));
  CHECK(warnings.position == 0);
  cpabe_options_on_warning(options = options_of(NULL), count_warning, &warnings);
  OK(cpabe_options_add(options, "negatable", NULL));
  OK(cpabe_declare("acme", master, &like_guest, 1, options, NULL));
  CHECK(warnings.position == 1);
  cpabe_encrypt(encryptor, "2 of (staff, x, Staff)", "memo", 4, &facts, &error);
  expect_error(&error, CPABE_INVALID, CPABE_REASON_DOUBTFUL, "again(");
  in = stream_of(again, out.position);
  OK(cpabe_inspect(read_stream, &in, NULL, &facts, NULL));
  CHECK(strstr((char*)facts.data, "\"policy\":\"staff or audit\"") != NULL);
  cpabe_buffer_free(&facts);

  in = stream_of(sealed.data, sealed.size), out = stream_of(again, sizeof again);
  cpabe_rewrap("audit", keys, 2, NULL, read_stream, &in, write_stream, &out, &error);
  expect_error(&error, CPABE_FAILED, CPABE_REASON_ACCESS_CHANGE, "perhaps widen");
  CHECK(out.position == 0);
  cpabe_buffer_free(&sealed);

  OK(cpabe_check_policy("LEVEL>=3", keys, 2, NULL, &facts, NULL));
  CHECK(strstr((char*)facts.data, "\"policy\":\"level >= 3\"") != NULL);
  cpabe_buffer_free(&facts);
  cpabe_check_policy("level >= 5", keys, 1, NULL, NULL, &error);
  expect_error(&error, CPABE_DENIED, CPABE_REASON_LACKS_ATTRIBUTE, "the key has 4");
}

/* A store with room for one data key. */
typedef struct {
  char id[33];
  unsigned char file[1 << 14];
  size_t size;
  int is_full;
  pthread_t owner;
} shelf;

static int put_key(void* user, const char* id, const void* data, size_t size, size_t* count) {
  shelf* store = user;
  CHECK(pthread_equal(store->owner, pthread_self()) && strlen(id) == 32);
  if (store->is_full) return 0; /* with no count, which is a failure too */
  CHECK(store->size == 0 && size <= sizeof store->file);
  strcpy(store->id, id);
  memcpy(store->file, data, size);
  *count = store->size = size;
  return 0;
}

static int get_key(void* user, const char* id, cpabe_write_fn* writer, void* sink) {
  shelf* store = user;
  size_t count;
  CHECK(pthread_equal(store->owner, pthread_self()));
  return strcmp(id, store->id) == 0 && writer(sink, store->file, store->size, &count);
}

static void data_keys(void) {
  enum { count = 3000 };
  static shelf store;
  static cpabe_record plain[count], sealed[count];
  static cpabe_bytes rows[count];
  cpabe_options* options = options_of("threads", "3", NULL);
  cpabe_encryptor* writer;
  cpabe_decryptor* reader;
  cpabe_buffer record, copy;
  cpabe_error* error;
  size_t i;
  memset(&store, 0, sizeof store);
  store.owner = pthread_self();
  cpabe_options_set_data_keys(options, put_key, get_key, &store);
  OK(cpabe_encryptor_new(&public_key, 1, options, &writer, NULL));
  OK(cpabe_decryptor_new(&ana, 1, options, &reader, NULL));
  CHECK(cpabe_setup("other", options, NULL) == CPABE_INVALID);
  for (i = 0; i < count; ++i) {
    plain[i].data = "ab", plain[i].size = 2, plain[i].policy = "staff";
    rows[i].data = "\0\1\2", rows[i].size = i % 4;
  }

  store.is_full = 1;
  cpabe_encrypt_with_context(writer, "staff", rows, "ab", 2, &record, &error);
  expect_error(&error, CPABE_FAILED, CPABE_REASON_CALLBACK, "could not be stored");
  store.is_full = 0;
  OK(cpabe_encrypt_with_context(writer, "staff", rows, "ab", 2, &record, NULL));
  CHECK(record.size == 47);
  store.id[0] ^= 1;
  cpabe_decrypt_with_context(reader, rows, record.data, record.size, &copy, NULL, &error);
  CHECK(strcmp(cpabe_error_reason_name(error), "no-data-key") == 0);
  expect_error(&error, CPABE_FAILED, CPABE_REASON_NO_DATA_KEY, "is not there");
  store.id[0] ^= 1;
  CHECK(cpabe_decrypt(reader, record.data, record.size, &copy, NULL, NULL) == CPABE_DAMAGED);
  cpabe_buffer_free(&record);

  OK(cpabe_encrypt_batch_with_contexts(writer, plain, rows, count));
  for (i = 0; i < count; ++i) {
    sealed[i].data = plain[i].output.data, sealed[i].size = plain[i].output.size;
  }
  rows[5].size = 2;
  CHECK(cpabe_decrypt_batch_with_contexts(reader, sealed, rows, count) == CPABE_DAMAGED);
  CHECK(cpabe_error_reason(sealed[5].error) == CPABE_REASON_CONTEXT);
  OK(cpabe_records_join(sealed, count, &copy, NULL));
  CHECK(copy.size == 2 * (count - 1) && memcmp(copy.data + 8, "abab", 4) == 0);
  cpabe_buffer_free(&copy);
  cpabe_records_clear(sealed, count);
  cpabe_records_clear(plain, count);
  cpabe_encryptor_free(writer);
  cpabe_decryptor_free(reader);
}

static void contexts(void) {
  static unsigned char first[1 << 14], second[1 << 14];
  char memo[] = "memo";
  const cpabe_bytes rows[] = {{"a\0b", 3}, {"a\0b", 3}, {"a\0c", 3}};
  cpabe_record records[3];
  cpabe_key* keys[2];
  stream in = stream_of(memo, 4), out = stream_of(first, sizeof first);
  int i;
  keys[0] = ana, keys[1] = public_key;
  CHECK(strlen(cpabe_key_fingerprint(ana)) == 64);
  CHECK(strcmp(cpabe_key_fingerprint(ana), cpabe_key_fingerprint(public_key)) == 0);
  OK(cpabe_encrypt_stream_with_context(encryptor, "staff", rows, read_stream, &in, write_stream,
                                       &out, NULL));
  for (i = 0; i < 3; ++i) {
    records[i].data = first, records[i].size = out.position;
    records[i].policy = i == 0 ? NULL : "staff and level >= 2";
  }
  CHECK(cpabe_rewrap_batch(keys, 2, NULL, records, rows, 3) == CPABE_DAMAGED);
  CHECK(strstr((char*)records[0].facts.data, "false") && records[0].output.size == out.position);
  CHECK(strstr((char*)records[1].facts.data, "true") && records[1].output.size > out.position);
  CHECK(cpabe_error_reason(records[2].error) == CPABE_REASON_CONTEXT);

  in = stream_of(records[1].output.data, records[1].output.size);
  out = stream_of(second, sizeof second);
  OK(cpabe_rewrap_with_context(NULL, rows, keys, 2, options_of("rekey", NULL, NULL), read_stream,
                               &in, write_stream, &out, NULL));
  in = stream_of(second, out.position), out = stream_of(first, sizeof first);
  OK(cpabe_decrypt_stream_with_context(decryptor, rows, read_stream, &in, write_stream, &out, NULL,
                                       NULL));
  CHECK(out.position == 4 && memcmp(first, memo, 4) == 0);
  cpabe_records_clear(records, 3);
}

static void misuse(void) {
  const char* attributes[] = {"staff", NULL};
  cpabe_key *key, *none = NULL;
  cpabe_encryptor* writer;
  cpabe_buffer out;
  cpabe_error* error;
  cpabe_options* broken;
  cpabe_encryptor_new(&public_key, 1, options_of("signer", "bo", NULL), &writer, &error);
  expect_error(&error, CPABE_INVALID, CPABE_REASON_ARGUMENT, "no option 'signer'");
  cpabe_encryptor_new(&public_key, 1, options_of("armor", "no", NULL), &writer, &error);
  expect_error(&error, CPABE_INVALID, CPABE_REASON_ARGUMENT, "takes no value");
  cpabe_encryptor_new(&ana, 1, NULL, &writer, &error);
  expect_error(&error, CPABE_INVALID, CPABE_REASON_OTHER, "is a user's key");
  cpabe_key_load("acme/public.json",
                 options_of("fingerprint", "00000000000000000000000000000000", NULL), &key, &error);
  expect_error(&error, CPABE_DAMAGED, CPABE_REASON_FINGERPRINT, "its fingerprint is");
  CHECK(cpabe_options_add(broken = options_of(NULL), NULL, NULL) == CPABE_INVALID);
  CHECK(cpabe_setup("other", broken, NULL) == CPABE_FAILED);

  CHECK(cpabe_key_load("-", NULL, &key, NULL) == CPABE_FAILED);
  CHECK(cpabe_key_load(NULL, NULL, &key, NULL) == CPABE_INVALID);
  CHECK(cpabe_key_parse(NULL, 0, NULL, &key, NULL) == CPABE_DAMAGED);
  CHECK(cpabe_encryptor_new(NULL, 0, NULL, &writer, NULL) == CPABE_INVALID);
  CHECK(cpabe_encryptor_new(&none, 1, NULL, &writer, NULL) == CPABE_INVALID);
  CHECK(cpabe_encrypt(NULL, "a", "", 0, &out, NULL) == CPABE_INVALID);
  CHECK(cpabe_encrypt(encryptor, NULL, "", 0, &out, NULL) == CPABE_INVALID);
  CHECK(cpabe_encrypt(encryptor, "a", NULL, 1, &out, NULL) == CPABE_INVALID);
  CHECK(cpabe_encrypt(encryptor, "a", "", 0, NULL, NULL) == CPABE_INVALID);
  CHECK(cpabe_encrypt_batch(encryptor, NULL, 1) == CPABE_INVALID);
  CHECK(cpabe_inspect(NULL, NULL, NULL, &out, NULL) == CPABE_INVALID);
  CHECK(cpabe_issue("acme", ana, attributes, 1, NULL, &out, NULL) == CPABE_INVALID);
  CHECK(cpabe_issue("acme", master, attributes, 2, NULL, &out, NULL) == CPABE_INVALID);
  CHECK(cpabe_issue("acme", master, attributes, 0, NULL, &out, NULL) == CPABE_INVALID);
  CHECK(cpabe_revoke("acme", master, NULL, NULL) == CPABE_INVALID);
}

/* The test has put the file a/b, which holds "hello", in a vault for the authority "other". */
static void vaults(void) {
  const char* pattern = "b*";
  cpabe_key* key;
  cpabe_vault* vault;
  cpabe_vault_file* file;
  cpabe_buffer entries;
  cpabe_error* error;
  unsigned long long size;
  char data[8];
  size_t count;
  CHECK(cpabe_vault_open("shared", &ana, 1, NULL, &vault, NULL) == CPABE_DENIED && vault == NULL);
  OK(cpabe_key_load("other/master.json", NULL, &key, NULL));
  OK(cpabe_vault_open("shared", &key, 1, NULL, &vault, NULL));
  cpabe_key_free(key);
  OK(cpabe_vault_list(vault, &pattern, 1, &entries, NULL));
  CHECK(strstr((const char*)entries.data, "{\"path\":\"a/b\"") == (const char*)entries.data);
  cpabe_buffer_free(&entries);
  cpabe_vault_file_open(vault, "a/c", &file, NULL, &error);
  expect_error(&error, CPABE_FAILED, CPABE_REASON_NOT_FOUND, "a/c");
  CHECK(cpabe_vault_file_open(vault, NULL, &file, NULL, NULL) == CPABE_INVALID);
  OK(cpabe_vault_file_open(vault, "a/b", &file, &size, NULL));
  cpabe_vault_free(vault);
  OK(cpabe_vault_file_read(file, 1, data, sizeof data, &count, NULL));
  CHECK(size == 5 && count == 4 && memcmp(data, "ello", 4) == 0);
  OK(cpabe_vault_file_read(file, (unsigned long long)-1, data, sizeof data, &count, NULL));
  CHECK(count == 0 && cpabe_vault_file_read(file, 0, NULL, 1, &count, NULL) == CPABE_INVALID);
  cpabe_vault_file_free(file);
}

static void* everything(void* unused) {
  create();
  on_small_stacks(share_handles, 3, publish_revocations);
  deepest_policy();
  delegation();
  signing();
  rewrapping();
  data_keys();
  contexts();
  vaults();
  misuse();
  return unused;
}

int main(void) {
  struct sigaction before[32], after;
  int i;
  for (i = 1; i < 32; ++i) sigaction(i, NULL, &before[i]);
  CHECK(strchr(cpabe_version(), '.') != NULL);
  on_small_stacks(everything, 1, NULL);

  /* The main thread has room for the work itself. */
  batches();
  data_keys();
  OK(cpabe_revoke("acme", master, options_of("name", "ana", NULL), NULL));
  round_trip("staff", decryptor, CPABE_DENIED);

  cpabe_encryptor_free(encryptor);
  cpabe_decryptor_free(decryptor);
  cpabe_key_free(master), cpabe_key_free(public_key);
  cpabe_key_free(ana), cpabe_key_free(signing_key);
  for (i = 1; i < 32; ++i) {
    CHECK(sigaction(i, NULL, &after) == 0 && after.sa_handler == before[i].sa_handler);
  }
  return 0;
}

// Unix's modes as ACLs. A mode that lets others read stands for the ACL that a file inherits, and
// any other for one that names its owner alone.
#include "platform/metadata.hpp"
#include "platform/windows/native.hpp"

// It needs windows.h first.
#include <aclapi.h>

namespace cpabe::os {
namespace windows {
namespace {

using Buffer = std::vector<std::uint64_t>;  // aligned for any of the structures

Buffer about_token(TOKEN_INFORMATION_CLASS kind) {
  Buffer answer(64);
  HANDLE token = nullptr;
  DWORD size = 0;
  const bool is_open = OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) != 0;
  const OwnedHandle closing(token, CloseHandle);
  if (is_open && GetTokenInformation(token, kind, answer.data(), 8 * 64, &size) != 0) return answer;
  throw Error(Reason::system, "Windows does not tell which user this is");
}

PSID this_user() {
  static const Buffer user = about_token(TokenUser);
  return reinterpret_cast<const TOKEN_USER*>(user.data())->User.Sid;
}

// An administrator's new files belong to the group of them all.
bool is_this_user(PSID who) {
  static const Buffer owner = about_token(TokenOwner);
  return EqualSid(who, this_user()) != 0 ||
         EqualSid(who, reinterpret_cast<const TOKEN_OWNER*>(owner.data())->Owner) != 0;
}

bool is_any_of(PSID who, std::initializer_list<WELL_KNOWN_SID_TYPE> kinds) {
  return std::ranges::any_of(kinds, [&](auto kind) { return IsWellKnownSid(who, kind) != 0; });
}

// They can read anything in any case, as root can.
bool is_administrator(PSID who) {
  return is_any_of(who, {WinBuiltinAdministratorsSid, WinLocalSystemSid});
}

ACL* acl_for_owner() {
  static Buffer acl = [] {
    Buffer made(32);
    auto* const list = reinterpret_cast<ACL*>(made.data());
    InitializeAcl(list, 8 * 32, ACL_REVISION);
    // A server outside the domain knows this user by another SID, and as the file's owner.
    SID owner{
        SID_REVISION, 1, {SECURITY_CREATOR_SID_AUTHORITY}, {SECURITY_CREATOR_OWNER_RIGHTS_RID}};
    for (const PSID who : {this_user(), PSID{&owner}})
      AddAccessAllowedAceEx(list, ACL_REVISION, OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE,
                            FILE_ALL_ACCESS, who);
    return made;
  }();
  return reinterpret_cast<ACL*>(acl.data());
}

// It is empty if that cannot be read.
Buffer security_of(HANDLE file) {
  constexpr SECURITY_INFORMATION wanted = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
  for (DWORD size = 1024;;) {
    Buffer security(size / 8 + 1);
    if (GetKernelObjectSecurity(file, wanted, security.data(), size, &size) != 0) return security;
    if (GetLastError() != ERROR_INSUFFICIENT_BUFFER) return fail(), Buffer();
  }
}

PSID owner_in(Buffer& security) {
  PSID owner = nullptr;
  BOOL is_default = FALSE;
  if (!security.empty()) GetSecurityDescriptorOwner(security.data(), &owner, &is_default);
  return owner;
}

// Null on a file system that has none, such as FAT.
ACL* acl_in(Buffer& security) {
  ACL* acl = nullptr;
  BOOL is_present = FALSE, is_default = FALSE;
  if (!security.empty()) GetSecurityDescriptorDacl(security.data(), &is_present, &acl, &is_default);
  return is_present != 0 ? acl : nullptr;
}

unsigned bits_of_others(ACL* acl, PSID owner) {
  unsigned bits = 0;
  for (DWORD i = 0; i < acl->AceCount; ++i) {
    ACCESS_ALLOWED_ACE* entry = nullptr;
    if (GetAce(acl, i, reinterpret_cast<void**>(&entry)) == 0 ||
        entry->Header.AceType != ACCESS_ALLOWED_ACE_TYPE ||
        (entry->Header.AceFlags & INHERIT_ONLY_ACE) != 0) {
      continue;
    }
    const PSID who = &entry->SidStart;
    if (is_this_user(who) || is_administrator(who) || is_any_of(who, {WinCreatorOwnerRightsSid}) ||
        (owner != nullptr && EqualSid(who, owner) != 0))
      continue;
    if ((entry->Mask & (FILE_READ_DATA | GENERIC_READ | GENERIC_ALL)) != 0) bits |= 0044;
    if ((entry->Mask & (FILE_WRITE_DATA | GENERIC_WRITE | GENERIC_ALL)) != 0 &&
        is_any_of(who, {WinWorldSid}))
      bits |= 0022;
  }
  return bits;
}

// With a right that its handle may lack.
OwnedHandle reopened(int file, ACCESS_MASK access) {
  const HANDLE again = ReOpenFile(handle_of(file), access | READ_CONTROL,
                                  FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                  FILE_FLAG_BACKUP_SEMANTICS);
  return {again != INVALID_HANDLE_VALUE ? again : nullptr, CloseHandle};
}

bool copy_acl(Buffer& security, int to) {
  if (acl_in(security) == nullptr) return !security.empty() || errno == EINVAL;
  SECURITY_DESCRIPTOR_CONTROL control = 0;
  DWORD revision = 0;
  GetSecurityDescriptorControl(security.data(), &control, &revision);
  // Otherwise the copy would forget that some of its entries are inherited.
  if ((control & SE_DACL_AUTO_INHERITED) != 0)
    SetSecurityDescriptorControl(security.data(), SE_DACL_AUTO_INHERIT_REQ,
                                 SE_DACL_AUTO_INHERIT_REQ);
  return SetKernelObjectSecurity(handle_of(to), DACL_SECURITY_INFORMATION, security.data()) != 0 ||
         fail();
}

FILETIME in_ticks(FileTime time) {
  constexpr std::int64_t from_1601 = 11'644'473'600, last = 900'000'000'000;
  // Zero would mean to leave the time as it is.
  const auto ticks = static_cast<std::uint64_t>(
      std::max<std::int64_t>((std::clamp(time.seconds, -from_1601, last) + from_1601) * 10'000'000 +
                                 time.nanoseconds / 100,
                             1));
  return {static_cast<DWORD>(ticks), static_cast<DWORD>(ticks >> 32)};
}

}  // namespace

void* owner_only() {
  static SECURITY_DESCRIPTOR security = [] {
    SECURITY_DESCRIPTOR made;
    InitializeSecurityDescriptor(&made, SECURITY_DESCRIPTOR_REVISION);
    SetSecurityDescriptorDacl(&made, TRUE, acl_for_owner(), FALSE);
    SetSecurityDescriptorControl(&made, SE_DACL_PROTECTED, SE_DACL_PROTECTED);
    return made;
  }();
  return &security;
}

void describe_access(HANDLE file, Status& status) {
  using enum Status::Owner;
  Buffer security = security_of(file);
  const PSID owner = owner_in(security);
  ACL* const acl = acl_in(security);
  const bool is_nobodys =
      owner == nullptr ? !security.empty() || errno != EACCES : is_any_of(owner, {WinWorldSid});
  status.owner = is_nobodys || (owner != nullptr && is_this_user(owner)) ? Status::Owner::this_user
                 : owner != nullptr && is_administrator(owner)           ? administrator
                                                                         : another_user;
  status.mode = 0600 | (acl != nullptr ? bits_of_others(acl, owner) : 0044);
  if (status.is_directory()) status.mode |= (status.mode & 0444) >> 2;
}

}  // namespace windows

using namespace windows;

bool set_mode(int file, unsigned mode) {
  const bool inherits = (mode & 0004) != 0;
  ACL nothing;
  InitializeAcl(&nothing, sizeof nothing, ACL_REVISION);
  const auto set = [&](HANDLE handle) {
    return SetSecurityInfo(
        handle, SE_FILE_OBJECT,
        DACL_SECURITY_INFORMATION | (inherits ? UNPROTECTED_DACL_SECURITY_INFORMATION
                                              : PROTECTED_DACL_SECURITY_INFORMATION),
        nullptr, nullptr, inherits ? &nothing : acl_for_owner(), nullptr);
  };
  DWORD code = set(handle_of(file));
  if (code == ERROR_ACCESS_DENIED) code = set(reopened(file, WRITE_DAC).get());
  return code == ERROR_SUCCESS || fail(code);
}

bool set_time(int file, FileTime time) {
  const FILETIME ticks = in_ticks(time);
  return SetFileTime(handle_of(file), nullptr, nullptr, &ticks) != 0 || fail();
}

bool set_time(const Path& path, FileTime time) {
  const Descriptor file = open(path, {.access = FILE_WRITE_ATTRIBUTES, .follows_link = false});
  return file && set_time(file.get(), time);
}

void make_time_unique(int file) {
  if (const auto status = status_of(file))
    set_time(file, {status->modified.seconds, status->modified.nanoseconds + 100});
}

// Only an administrator can give a file away. The ACL, which says who may read, is kept either way.
void copy_metadata(int from, int to, const std::string& subject) {
  if (!copy_metadata_where_allowed(from, to, subject))
    throw system_failure("keep its permissions", subject);
}

bool copy_metadata_where_allowed(int from, int to, const std::string& /*subject*/) {
  Buffer security = security_of(handle_of(from));
  const bool has_acl = copy_acl(security, to);
  if (const PSID owner = owner_in(security); has_acl && owner != nullptr && !is_this_user(owner))
    SetKernelObjectSecurity(handle_of(to), OWNER_SECURITY_INFORMATION, security.data());
  return has_acl;
}

}  // namespace cpabe::os

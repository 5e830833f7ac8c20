// Takes away the worker's access to everything but its memory, its threads and the pipes that it has open.
// The kernel's constants are spelled out, because the C compiler that ships with Lean has no system headers.
#include <lean/lean.h>

void _exit(int);

lean_obj_res hermes_quit(lean_obj_arg unit) { _exit(0); }

#if defined(__linux__) && (defined(__x86_64__) || defined(__aarch64__))

#ifdef __x86_64__
#define PICK(x86, arm) x86
#else
#define PICK(x86, arm) arm
#endif

long syscall(long, ...);

struct rule { uint16_t operation; uint8_t skip_if_true, skip_if_false; uint32_t operand; };
struct filter { uint16_t length; const struct rule *rules; };

enum { CALL_NUMBER = 0, ARCHITECTURE = 4, FIRST_ARGUMENT = 16, CLONE_THREAD = 0x10000, EPERM = 1, ENOSYS = 38 };
enum { SET_NO_NEW_PRIVS = 38, SET_MODE_FILTER = 1, ALL_THREADS = 1 };

#define LOAD(field) {0x20, 0, 0, field}
#define IF_EQUAL(value, lines) {0x15, 0, lines, value}
#define UNLESS_EQUAL(value) {0x15, 1, 0, value}
#define IF_SET(bit) {0x45, 0, 1, bit}
#define PERMIT {0x06, 0, 0, 0x7fff0000}
#define FAIL(error) {0x06, 0, 0, 0x50000 | error}
#define ALLOW(name, x86, arm) IF_EQUAL(PICK(x86, arm), 1), PERMIT

static const struct rule rules[] = {
    LOAD(ARCHITECTURE), UNLESS_EQUAL(PICK(0xc000003e, 0xc00000b7)), FAIL(EPERM),
    LOAD(CALL_NUMBER),
    ALLOW(futex, 202, 98), ALLOW(read, 0, 63), ALLOW(write, 1, 64), ALLOW(writev, 20, 66), ALLOW(fstat, 5, 80),
    ALLOW(mmap, 9, 222), ALLOW(mprotect, 10, 226), ALLOW(munmap, 11, 215), ALLOW(brk, 12, 214),
    ALLOW(mremap, 25, 216), ALLOW(madvise, 28, 233),
    ALLOW(rt_sigaction, 13, 134), ALLOW(rt_sigprocmask, 14, 135), ALLOW(rt_sigreturn, 15, 139),
    ALLOW(sigaltstack, 131, 132), ALLOW(restart_syscall, 219, 128),
    ALLOW(sched_yield, 24, 124), ALLOW(sched_getaffinity, 204, 123), ALLOW(set_robust_list, 273, 99),
    ALLOW(rseq, 334, 293), ALLOW(getpid, 39, 172), ALLOW(gettid, 186, 178), ALLOW(getrandom, 318, 278),
    ALLOW(nanosleep, 35, 101), ALLOW(clock_nanosleep, 230, 115), ALLOW(clock_gettime, 228, 113),
    ALLOW(epoll_wait, 232, 22), ALLOW(epoll_pwait, 281, 22), ALLOW(exit, 60, 93), ALLOW(exit_group, 231, 94),
    // A filter cannot see the flags of clone3. Told that there is no such call, libc makes its threads with clone.
    IF_EQUAL(435, 1), FAIL(ENOSYS),
    IF_EQUAL(PICK(56, 220), 3), LOAD(FIRST_ARGUMENT), IF_SET(CLONE_THREAD), PERMIT,
    FAIL(EPERM),
};

static bool confine(void) {
    const struct filter filter = {sizeof rules / sizeof *rules, rules};
    const long prctl = PICK(157, 167), seccomp = PICK(317, 277);
    return !syscall(prctl, (long)SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) &&
           !syscall(seccomp, (long)SET_MODE_FILTER, (long)ALL_THREADS, &filter);
}

#else

static bool confine(void) { return false; }

#endif

lean_obj_res hermes_confine(lean_obj_arg unit) { return lean_io_result_mk_ok(lean_box(confine())); }

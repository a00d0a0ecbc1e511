//! Running one instruction on the real processor.

use x86_lookahead::{Memory, PAGE_SIZE};

/// Where a branch under test leads, from the start of the code.
pub(super) const TARGET: usize = 64;
/// The size of the data that instructions may touch, in the middle of the second page.
pub(super) const DATA_SIZE: usize = 256;

#[derive(Clone, Copy)]
#[repr(C, align(32))]
pub(super) struct State {
    pub(super) vectors: [[u8; 32]; 16],
    pub(super) general: [u64; 16],
    pub(super) rflags: u64,
    /// The instruction, and afterwards 0 if it went on to the next or 1 if it branched.
    pub(super) rip: u64,
    own_stack: u64,
}

static mut STATE: State = State::ZERO;

impl State {
    pub(super) const ZERO: Self = Self {
        vectors: [[0; 32]; 16],
        general: [0; 16],
        rflags: 0,
        rip: 0,
        own_stack: 0,
    };
}

std::arch::global_asm!(
    ".globl lookahead_enter, lookahead_went_on, lookahead_branched",
    "lookahead_enter:",
    ".irp r, rbx,rbp,r12,r13,r14,r15", "push \\r", ".endr",
    "mov [rip + {state} + 656], rsp",
    "push qword ptr [rip + {state} + 640]",
    "popfq",
    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
    "vmovdqu ymm\\n, [rip + {state} + 32 * \\n]",
    ".endr",
    ".set lookahead_offset, 512",
    ".irp r, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15",
    "mov \\r, [rip + {state} + lookahead_offset]",
    ".set lookahead_offset, lookahead_offset + 8",
    ".endr",
    "jmp [rip + {state} + 648]",
    "lookahead_went_on:",
    "mov qword ptr [rip + {state} + 648], 0",
    "jmp 2f",
    "lookahead_branched:",
    "mov qword ptr [rip + {state} + 648], 1",
    "2:",
    ".set lookahead_offset, 512",
    ".irp r, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15",
    "mov [rip + {state} + lookahead_offset], \\r",
    ".set lookahead_offset, lookahead_offset + 8",
    ".endr",
    "mov rsp, [rip + {state} + 656]",
    "pushfq",
    "pop qword ptr [rip + {state} + 640]",
    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
    "vmovdqu [rip + {state} + 32 * \\n], ymm\\n",
    ".endr",
    "vzeroupper",
    ".irp r, r15,r14,r13,r12,rbp,rbx", "pop \\r", ".endr",
    "ret",
    state = sym STATE,
);

unsafe extern "sysv64" {
    fn lookahead_enter();
    fn lookahead_went_on();
    fn lookahead_branched();
}

/// A page of code and a page of data, for one test on one thread.
#[derive(Clone, Copy)]
pub(super) struct Sandbox(*mut [[u8; PAGE_SIZE]; 2]);

impl Sandbox {
    pub(super) fn new() -> Self {
        let protection = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        // SAFETY: a new mapping disturbs nothing.
        let start = unsafe {
            libc::mmap(
                std::ptr::null_mut(),
                2 * PAGE_SIZE,
                protection,
                flags,
                -1,
                0,
            )
        };
        assert_ne!(start, libc::MAP_FAILED, "cannot map executable memory");
        Self(start.cast())
    }

    fn pages(&mut self) -> &mut [[u8; PAGE_SIZE]; 2] {
        // SAFETY: the mapping is never removed, and no two borrows of it are live at once.
        unsafe { &mut *self.0 }
    }

    pub(super) fn code_address(self) -> u64 {
        self.0 as u64
    }

    pub(super) fn data_address(self) -> u64 {
        self.0 as u64 + (PAGE_SIZE + PAGE_SIZE / 2) as u64
    }

    pub(super) fn data(&mut self) -> &mut [u8] {
        &mut self.pages()[1][PAGE_SIZE / 2..][..DATA_SIZE]
    }

    pub(super) fn set_instruction(&mut self, bytes: &[u8]) {
        const JUMP_TO_NEXT_WORD: &[u8] = &[0xff, 0x25, 0, 0, 0, 0];
        let exit = |to: unsafe extern "sysv64" fn()| {
            [JUMP_TO_NEXT_WORD, &(to as usize).to_le_bytes()].concat()
        };
        let mut code = [bytes, &exit(lookahead_went_on)].concat();
        code.resize(TARGET, 0xcc);
        code.extend(exit(lookahead_branched));
        self.pages()[0][..code.len()].copy_from_slice(&code);
    }

    /// # Safety
    ///
    /// The instruction must stay within the sandbox, and the processor must have AVX.
    pub(super) unsafe fn run(self, state: State) -> State {
        // SAFETY: only this thread uses the state, and the stub restores what the ABI asks.
        unsafe {
            STATE = state;
            lookahead_enter();
            STATE
        }
    }
}

impl Memory for Sandbox {
    fn read_page(&mut self, address: u64, page: &mut [u8; PAGE_SIZE]) -> bool {
        let index = address.wrapping_sub(self.code_address()) as usize / PAGE_SIZE;
        self.pages()
            .get(index)
            .map(|found| *page = *found)
            .is_some()
    }
}

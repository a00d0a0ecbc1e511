/* Prints the seconds that libdeflate takes to inflate .debug_info of an ELF file. */
#include <elf.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    int file = argc == 2 ? open(argv[1], O_RDONLY) : -1;
    const char *bytes = mmap(NULL, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
    if (bytes == MAP_FAILED) return 1;
    const Elf64_Ehdr *elf = (const void *)bytes;
    const Elf64_Shdr *sections = (const void *)(bytes + elf->e_shoff);
    const char *names = bytes + sections[elf->e_shstrndx].sh_offset;
    for (const Elf64_Shdr *section = sections; section < sections + elf->e_shnum; section++) {
        if (strcmp(names + section->sh_name, ".debug_info") || !(section->sh_flags & SHF_COMPRESSED)) continue;
        const Elf64_Chdr *header = (const void *)(bytes + section->sh_offset);
        double start = now();
        if (libdeflate_zlib_decompress(libdeflate_alloc_decompressor(), header + 1, section->sh_size - sizeof *header,
                                       malloc(header->ch_size), header->ch_size, NULL))
            return 1;
        printf("%f\n", now() - start);
        return 0;
    }
    return 1;
}

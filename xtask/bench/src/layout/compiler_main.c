/* A compiler back end made of LLVM's static libraries: optimises each bitcode file given and
   emits its object code. It prints the total size of that code. */
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>

int main(int count, char **paths) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    char *error, *triple = LLVMGetDefaultTargetTriple();
    LLVMTargetRef target;
    if (LLVMGetTargetFromTriple(triple, &target, &error))
        return 1;
    LLVMTargetMachineRef machine = LLVMCreateTargetMachine(
        target, triple, "", "", LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelDefault);
    size_t total = 0;
    for (int i = 1; i < count; i++) {
        LLVMMemoryBufferRef input, object;
        LLVMModuleRef module;
        if (LLVMCreateMemoryBufferWithContentsOfFile(paths[i], &input, &error) ||
            LLVMParseBitcodeInContext2(LLVMContextCreate(), input, &module) ||
            LLVMRunPasses(module, "default<O2>", machine, LLVMCreatePassBuilderOptions()) ||
            LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &error, &object))
            return 1;
        total += LLVMGetBufferSize(object);
    }
    printf("%zu\n", total);
    return 0;
}

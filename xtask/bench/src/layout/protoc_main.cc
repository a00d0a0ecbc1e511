// protoc, from its static libraries, with each generator that has a public header.
#include <google/protobuf/compiler/command_line_interface.h>
#include <google/protobuf/compiler/cpp/generator.h>
#include <google/protobuf/compiler/csharp/csharp_generator.h>
#include <google/protobuf/compiler/java/generator.h>
#include <google/protobuf/compiler/kotlin/generator.h>
#include <google/protobuf/compiler/objectivec/generator.h>
#include <google/protobuf/compiler/php/php_generator.h>
#include <google/protobuf/compiler/python/generator.h>
#include <google/protobuf/compiler/python/pyi_generator.h>
#include <google/protobuf/compiler/ruby/ruby_generator.h>

using namespace google::protobuf::compiler;

int main(int count, char **arguments) {
    CommandLineInterface protoc;
    auto add = [&](const std::string &language, CodeGenerator *generator) {
        protoc.RegisterGenerator("--" + language + "_out", generator, "Write " + language + ".");
    };
    add("cpp", new cpp::CppGenerator);
    add("csharp", new csharp::Generator);
    add("java", new java::JavaGenerator);
    add("kotlin", new kotlin::KotlinGenerator);
    add("objc", new objectivec::ObjectiveCGenerator);
    add("php", new php::Generator);
    add("pyi", new python::PyiGenerator);
    add("python", new python::Generator);
    add("ruby", new ruby::Generator);
    return protoc.Run(count, arguments);
}

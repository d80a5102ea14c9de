// The parser, which checks types and emits SPIR-V as it reads. There is no syntax tree.
//
// It reads a file's declarations once, and skips the bodies of functions. A body is read when it
// is first called, and again for each other set of resources that it is given, since a Vulkan
// kernel must name a resource at each use. The grammar is recursive, so its files share this
// header.
#pragma once

#include "server/compile/hlsl/preprocess/syntax.h"
#include "server/compile/hlsl/values/place.h"

enum {
    PARSER_BUCKETS = 1 << 12
};

// Names

// A set of these says what a lookup is for.
enum symbol_kind {
    SYMBOL_VALUE = 1 << 0,
    SYMBOL_MEMBER = 1 << 1,
    SYMBOL_TYPE = 1 << 2,
    SYMBOL_FUNCTION = 1 << 3,
    SYMBOL_NAMESPACE = 1 << 4,
    SYMBOL_ANY = (1 << 5) - 1
};

struct scope {
    struct scope *outer;
    struct scope *inherited; // that of a struct's parent
    struct record *record;   // if it is a struct's
};

struct symbol {
    const char *name;
    enum symbol_kind kind;
    const struct scope *scope;
    struct symbol *next; // in its bucket

    struct hlsl_value value;
    struct type type;
    uint32_t member;
    struct bit_field bits;     // of the member, if it names only some
    struct function *function; // each overload has a symbol
    struct scope *inner;       // of a namespace, a struct or an enum
    bool may_be_redeclared;    // it is the variable of a `for`, or from one of Kiln's own headers
};

// A name as it is written, such as `x` or `Shapes::Circle`.
struct name {
    const struct token *token; // its last word
    struct scope *scope;       // where the search starts
    bool is_qualified;
};

// Declarations

enum modifier {
    MODIFIER_STATIC = 1 << 0,
    MODIFIER_CONST = 1 << 1,
    MODIFIER_GROUPSHARED = 1 << 2,
    MODIFIER_IN = 1 << 3,
    MODIFIER_OUT = 1 << 4,
    MODIFIER_COHERENT = 1 << 5,
    MODIFIER_PRECISE = 1 << 6,
    MODIFIER_ROW_MAJOR = 1 << 7,
    MODIFIER_COLUMN_MAJOR = 1 << 8,
    MODIFIER_TYPEDEF = 1 << 9,
    MODIFIER_UNIFORM = 1 << 10
};

// One name that a declaration introduces, with all that is said of it.
struct declarator {
    unsigned modifiers;
    struct type type;
    const struct token *name;
    const struct token *semantic;   // or NULL
    const struct token *packoffset; // the register, or NULL
    const struct token *initial;    // the first token of a parameter's default value, or NULL
    uint32_t bit_count;             // of a bit field, or 0
    bool is_atomic_target;          // of an `inout` parameter, once that is known
};

// What stands in square brackets before a function or a statement.
struct attributes {
    const struct token *numthreads, *unroll; // their opening round brackets, or NULL
    SpvLoopControlMask loop;
    SpvSelectionControlMask selection;
};

struct static_local {
    const struct token *name;
    struct hlsl_value value, is_set;
};

struct function {
    const struct token *name;
    size_t number;       // in the order of declaration
    size_t last_visible; // the number of the last function before its body
    struct type result;
    ARRAY(struct declarator) parameters;
    const struct token *body; // NULL if it has only a prototype
    const struct token *numthreads;
    struct scope *scope;
    bool is_method;

    const struct token *prototype; // its name where it was first declared
    bool is_called_early;          // by a static's initial value, before its body was known

    bool is_compiling;
    ARRAY(struct instance *) instances;
    ARRAY(struct static_local) statics;
};

// A cbuffer, or the block of the globals that are in none.
struct block {
    const char *name;
    struct node *variable; // it gets its type when the block ends
    struct record record;
    ARRAY(uint32_t) offsets;
    uint32_t end, number;
    bool has_struct;
};

// What this reading of the file has made of a variable.
enum assumption {
    ASSUMES_NOTHING,
    COULD_ASSUME_UNASSIGNED, // in the next reading
    ASSUMES_UNASSIGNED
};

struct watched {
    const struct token *name;
    const struct variable *variable;
    enum assumption assumption;
};

// What one reading of the file finds out too late, so that it is read again.
struct hindsight {
    ARRAY(const struct token *) assigned; // the names in their declarations, sorted by address
    bool knows_assignments;
    ARRAY(const struct function *) called_early;
    bool uses_quads;
};

// Statements

// Where `break` or `continue` leads.
struct jump {
    uint32_t label;
    bool is_taken;
};

// The function whose body is being read.
struct frame {
    struct function *function;
    struct hlsl_value object; // `this`
    struct choice *returned;
    struct jump *on_break, *on_continue;
    bool is_in_for; // the declaration that is being read is a loop's
};

struct parser {
    struct builder *ir;
    struct arena *arena;
    const struct token *token; // the next to read
    bool is_half_read;         // that is a ">>", which has closed one list of a type's arguments
    bool is_in_formula;        // of an intrinsic: messages and lines stay those of its call
    int depth;

    struct scope *scope, global;
    struct frame *frame; // NULL outside functions
    struct symbol *symbols[PARSER_BUCKETS];
    ARRAY(struct function *) functions;

    struct block globals, *block; // `block` is the open cbuffer, or `globals`
    ARRAY(struct block *) cbuffers;
    ARRAY(struct binding *) bindings;
    ARRAY(struct watched) watched;
    uint32_t binding_count;
    string_list client_names; // all that the client may bind or set
    struct hindsight *hindsight;
};

// parser.c: tokens and names

const struct token *parser_take(struct parser *parser);
bool parser_sees(const struct parser *parser, const char *text);
bool parser_accept(struct parser *parser, const char *text);
void parser_expect(struct parser *parser, const char *text);
const struct token *parser_word(struct parser *parser);
_Noreturn void parser_unexpected(struct parser *parser, const char *wanted);

// Skips one token, or a bracket with all that it holds.
void parser_skip(struct parser *parser);

// Bounds the recursion. The caller lowers `depth` again.
void parser_descend(struct parser *parser);

struct scope *scope_open(struct parser *parser);
void scope_close(struct parser *parser);

// `using namespace`: adds the names that `used` has now to the present scope.
void scope_use(struct parser *parser, const struct scope *used);

// Adds to the present scope. Fails if that has a variable of the name.
struct symbol *scope_add(struct parser *parser, const char *name, enum symbol_kind kind);

// The newest of `kinds` in the scope itself, or the next older after `newer`.
struct symbol *scope_find(const struct parser *parser, const struct scope *scope, const char *name,
                          unsigned kinds, const struct symbol *newer);
struct symbol *scope_lookup(const struct parser *parser, struct name name, unsigned kinds);
struct name parse_name(struct parser *parser);

// types.c

unsigned parse_modifiers(struct parser *parser);

// False, with nothing read, if no type starts here.
bool parse_type(struct parser *parser, struct type *type);

// Reads what follows the '<' of Load<T>.
struct type parse_type_argument(struct parser *parser);

// Modifiers and a type: what the names of one declaration share.
struct declarator parse_specifiers(struct parser *parser);

// Reads any lengths in square brackets, and makes arrays of `element` with them.
struct type parse_lengths(struct parser *parser, struct type element);

// declarations.c

struct attributes parse_attributes(struct parser *parser);

// Reads what follows a declared name, up to its initial value: lengths, and then semantics.
void parse_declarator(struct parser *parser, struct declarator *declarator);
void parse_semantics(struct parser *parser, struct declarator *declarator);

bool parser_sees_declaration(struct parser *parser);
void parse_declaration(struct parser *parser);

// signatures.c

// Reads what follows a function's name. `declarator` has its result.
void parse_function(struct parser *parser, struct declarator declarator, struct name name,
                    struct attributes attributes);

// variables.c

// Reads the initial value if there is one, and declares a local, static or groupshared variable.
void variable_declare(struct parser *parser, struct declarator declarator);

// Reads an expression or a list in braces. An array of unknown length gets it from the list.
struct hlsl_value parse_initial_value(struct parser *parser, struct type type);

// assignments.c

// Whether an earlier reading saw the variable assigned.
bool assignments_include(const struct parser *parser, const struct token *name);

// Looks out for assignments from here on.
void assignments_watch(struct parser *parser, const struct token *name, struct hlsl_value variable,
                       enum assumption assumption);

// Returns whether the file must be read again.
bool assignments_learn(struct parser *parser);

// uniforms.c

struct hlsl_value uniform_declare(struct parser *parser, struct declarator declarator);
void cbuffer_begin(struct parser *parser, struct block *block, const char *name);
void cbuffer_end(struct parser *parser, struct block *block);

// Gives each variable that the kernel made its binding.
void uniforms_bind(struct parser *parser);

// expressions.c

struct hlsl_value parse_expression(struct parser *parser);
struct hlsl_value parse_assignment(struct parser *parser); // an expression without commas
struct hlsl_value parse_binary(struct parser *parser, int precedence);
int64_t parse_constant(struct parser *parser, int precedence, const char *what);

// operands.c

struct hlsl_value parse_operand(struct parser *parser); // with its members, indices and calls

// literals.c

struct hlsl_value literal_number(struct builder *ir, const char *number);
const char *literal_string(struct parser *parser);

// calls.c

// Each is loaded, and keeps its place in case it is an `out` argument.
value_list parse_arguments(struct parser *parser);

// Reads the arguments of a function or an intrinsic. `object` is NULL unless it stands before a
// dot.
struct hlsl_value parse_call(struct parser *parser, struct name name,
                             const struct hlsl_value *object);

// Calls a struct's `operator+` or the like. False if there is none.
bool call_operator(struct parser *parser, const char *op, struct hlsl_value left,
                   struct hlsl_value right, struct hlsl_value *result);

// overloads.c

// The best of the functions with this name, or NULL if none takes these arguments. If an intrinsic
// takes them too, a function does not count if it would drop components or call itself.
struct function *overload_choose(struct parser *parser, const struct symbol *newest,
                                 const value_list *arguments, bool has_intrinsic);

// functions.c

struct hlsl_value function_call(struct parser *parser, struct function *function,
                                const struct hlsl_value *object, value_list arguments);

// Reads a body only to report its mistakes.
void function_check(struct parser *parser, struct function *function);

// statements.c

void parse_block(struct parser *parser);

"""How HLSL files name their kernels, take keywords and includes, and are refused."""

import json

import pytest

STORE = "RWStructuredBuffer<int> o;\n"
ONE_THREAD = "[numthreads(1, 1, 1)]"


def kernels(kiln, name, *flags):
    return {k["name"]: k for k in json.loads(kiln("inspect", name, "--json", *flags))["kernels"]}


def result(kiln, name, *flags):
    kiln("run", name, "--groups=1", "--new=o=1", "--out=o=o.npy", *flags)
    return kiln.take("o.npy").item()


def test_each_pragma_kernel_has_its_own_macros(kiln):
    pragmas = [
        "#pragma kernel Small NAME=Small SIZE=2; // a comment",
        "#pragma kernel Large NAME=Large SIZE=2*4 /* another */",
        "#pragma kernel Small NAME=Small SIZE=3",
        "#if EXTRA\n#pragma kernel Extra NAME=Extra SIZE\n#endif",
        "#pragma only_renderers d3d11\n#pragma enable_d3d11_debug_symbols",
        "#ifndef SIZE\n#error each kernel has a size\n#endif",
        "[numthreads(SIZE, 1, 1)] void NAME() {}",
    ]
    kiln.put("a.compute", "\n".join(pragmas))
    found = kernels(kiln, "a.compute", "-D", "EXTRA=1")
    sizes = {name: kernel["group_size"][0] for name, kernel in found.items()}
    assert sizes == {"Small": 2, "Large": 8, "Extra": 1}
    assert "Small, Large" in kiln.refuses("run", "a.compute", "--groups=1", "--kernel=Extra")


def test_without_pragmas_the_functions_with_numthreads_are_the_kernels(kiln):
    kiln.put("a.hlsl", f"{STORE}{ONE_THREAD} void A() {{}} {ONE_THREAD} void B() {{ o[0] = 2; }}")
    assert list(kernels(kiln, "a.hlsl")) == ["A", "B"]
    assert result(kiln, "a.hlsl", "--kernel=B") == 2


@pytest.mark.parametrize(("flags", "want"), [([], 1), (["-D", "HIGH", "-D", "FOG"], 6)])
def test_the_first_keyword_of_a_set_is_on_unless_another_is_given(kiln, flags, want):
    source = (
        "#pragma kernel K\n#pragma multi_compile LOW HIGH\n#pragma multi_compile_local __ FOG\n"
    )
    source += f"#pragma shader_feature RAIN\n{STORE}{ONE_THREAD} void K() {{\n"
    for bit, keyword in enumerate(["LOW", "HIGH", "FOG", "RAIN", "__"]):
        source += f"#ifdef {keyword}\no[0] += {1 << bit};\n#endif\n"
    assert result(kiln, kiln.put("a.compute", source + "}"), *flags) == want


def test_files_as_windows_saves_them(kiln):
    kiln.put("lib/two.cginc", b"\xef\xbb\xbf#pragma once\r\n// caf\xe9\r\nint two() { return 2; }")
    lines = ["\ufeff#pragma kernel K", '#include "lib\\two.cginc"', '#include "lib/two.cginc"']
    lines += [STORE, f"{ONE_THREAD} void K() {{ o[0] = two(); }}"]
    assert result(kiln, kiln.put("a.compute", "\r\n".join(lines))) == 2


@pytest.mark.parametrize(("comment", "want"), [("表".encode("cp932"), 2), ("é\\".encode(), 0)])
def test_only_a_true_backslash_continues_a_comment(kiln, comment, want):
    source = f"{STORE}{ONE_THREAD} void K() {{ o[0] = 0; // ".encode() + comment + b"\no[0] = 2;\n}"
    assert result(kiln, kiln.put("a.compute", source)) == want


def test_packages_are_found_by_their_names(kiln):
    packages = {"own": "checkout", "embedded": "checkout/Demo/Packages/Any Name", "local": "aside"}
    source = ""
    for bit, (name, folder) in enumerate(packages.items()):
        about = {"author": {"name": "com.a.local.not"}, "name": f"com.a.{name}"}
        kiln.put(f"{folder}/package.json", json.dumps(about, indent=bit or None))
        kiln.put(f"{folder}/Lib/x.hlsl", f"static const int {name} = {1 << bit};")
        source += f'#include "Packages/com.a.{name}/Lib/x.hlsl"\n'
    manifest = {"dependencies": {"com.b": "1.0.0", "com.a.local": "file:../../../aside"}}
    kiln.put("checkout/Demo/Packages/manifest.json", json.dumps(manifest))
    source += f"{STORE}{ONE_THREAD} void K() {{ o[0] = own + embedded + local; }}"
    assert result(kiln, kiln.put("checkout/Demo/Assets/a.compute", source)) == 7


def test_pack_matrix_sets_the_default_order(kiln):
    source = "#pragma pack_matrix(row_major)\nstruct S { float2x2 m; }; StructuredBuffer<S> s;\n"
    kiln.put("a.hlsl", f"{source}{STORE}{ONE_THREAD} void K() {{ o[0] = asint(s[0].m[0][1]); }}")
    kiln.put("s.bin", b"".join(n.to_bytes(4, "little") for n in range(4)))
    assert result(kiln, "a.hlsl", "--in=s=s.bin") == 1


def test_what_the_kernel_does_not_use_may_be_given(kiln):
    source = "struct L { float power; }; cbuffer C { float k; L lights[2]; }; float loose;\n"
    source += "Texture2D t; SamplerState s; AppendStructuredBuffer<int> list;\n"
    kiln.put("a.hlsl", f"{source}{STORE}{ONE_THREAD} void K() {{ o[0] = 1; }}")
    flags = ["--set=k=1", "--set=lights[1].power=1", "--set=loose=1", "--new=list=1", "--new=t=2x2"]
    assert result(kiln, "a.hlsl", *flags) == 1
    assert "absent" in kiln.refuses("run", "a.hlsl", "--groups=1", "--new=o=1", "--set=absent=1")


def test_what_only_dead_code_uses_need_not_be_given(kiln):
    source = f"""{STORE} RWBuffer<int> log; Texture2D<int> t; static bool tracing = false;
void count(inout int n) {{ n++; }}
{ONE_THREAD} void K() {{
    int level = 1, dropped = t[uint2(0, 0)], n = 0;
    bool verbose = level > 1;
    if (tracing || verbose) log[0] = level;
    count(n);
    o[0] = n;
}}"""
    assert result(kiln, kiln.put("a.hlsl", source)) == 1


@pytest.mark.parametrize(("modifier", "warns"), [("", True), ("uniform", False)])
def test_an_argument_with_no_semantic_is_a_parameter(kiln, modifier, warns):
    kiln.put("a.compute", f"{STORE}{ONE_THREAD} void K({modifier} uint id) {{ o[0] = id; }}")
    assert result(kiln, "a.compute", "--set=id=7") == 7
    assert ("no semantic" in kiln.attempt("inspect", "a.compute").stderr) == warns


@pytest.mark.parametrize(
    ("body", "warns"),
    [
        ("if (x > 0) return 1;", True),
        ("switch (x) { case 1: return 1; }", True),
        ("if (x > 0) return 1; else return 0;", False),
        ("switch (x) { case 1: return 1; default: return 0; }", False),
        ("for (;;) if (x++ == 0) return 0;", False),
    ],
)
def test_a_function_that_may_end_without_a_return_warns(kiln, body, warns):
    kernel = f"{STORE}{ONE_THREAD} void K(uint id : SV_GroupID) {{ o[0] = f(id); }}"
    assert result(kiln, kiln.put("a.compute", f"int f(int x) {{ {body} }}\n{kernel}")) == 0
    warning = "kiln: warning: a.compute:1: 'f' may end without a return, and then gives 0\n"
    assert kiln.attempt("inspect", "a.compute").stderr == warning * warns


BODY = f"{ONE_THREAD} void K() {{}}"
DOUBLING = " ".join(["D("] * 40) + "x" + ")" * 40
FAULTS = {
    "no_numthreads": ("void K() {}", "numthreads"),
    "no_function": ("#pragma kernel Other", "Other"),
    "no_semicolon": (f"void f(int a, int b) {{ a += b\n b *= 2; }} {BODY}", "';' before 'b'"),
    "no_semicolon_before_a_declaration": (
        f"void f(int a) {{ abs(a)\n float b = 2; }} {BODY}",
        "';' before 'float'",
    ),
    "unknown_name": (f"int f() {{ for (int i = 0;;) {{}} return missing; }} {BODY}", "missing"),
    "missing_include": ('#include "absent.cginc"', "absent.cginc"),
    "includes_itself": ('#include "a.compute"', "include itself"),
    "error_directive": ("#error not here", "not here"),
    "open_if": ("#if 1", "#endif"),
    "open_comment": ("/* on and on", "comment"),
    "open_bracket": ("void f() {", "never closed"),
    "open_parenthesis": ("void f() { int a = (1 + 2;\n}", "'(' is never closed"),
    "stray_parenthesis": ("void f() { int a = 1 + 2);\n}", "')' closes no"),
    "commas_in_a_for": (f"void f() {{ for (int i = 0, i < 3, i++) {{}} }}\n{BODY}", "before ')'"),
    "not_ascii": (f"float\u00a0x; {BODY}", "0xc2"),
    "macro_explosion": (DOUBLING, "tokens"),
    "import": (f"import other; {BODY}", "'import'"),
    "widening": (f"float4 f(float2 v) {{ return v; }} {BODY}", "float"),
    "long_list": (f"void f(float4 v) {{ float k[3] = {{ v }}; }} {BODY}", "has 4"),
    "declared_twice": (f"void f() {{ int a; float a; }} {BODY}", "twice"),
    "recursion": (f"int f(int n) {{ return f(n); }} {ONE_THREAD} void K() {{ f(1); }}", "itself"),
    "no_overload": (f"void f(float3 v) {{}} void g(float2 v) {{ f(v); }} {BODY}", "(float2)"),
    "ambiguous": (
        f"void f(int2 v) {{}} void f(int3 v) {{}} void g() {{ f(1); }} {BODY}",
        "equally",
    ),
    "read_only": (f"StructuredBuffer<int> b; {ONE_THREAD} void K() {{ b[0] = 1; }}", "read-only"),
    "length_from_a_parameter": (f"const int n = 2; groupshared int g[n]; {BODY}", "static const"),
    "wide_texels": (f"RWBuffer<double> b; {ONE_THREAD} void K() {{ b[0] = 1; }}", "64-bit"),
    "derivative": (f"RWBuffer<float> b; {ONE_THREAD} void K() {{ b[0] = ddx(b[1]); }}", "pixel"),
    "atomic_on_a_local": (f"{ONE_THREAD} void K() {{ int n; InterlockedAdd(n, 1); }}", "'n'"),
    "unassigned_resource": (f"{ONE_THREAD} void K() {{ RWBuffer<int> b; b[0] = 1; }}", "assigned"),
    "quads_across_rows": (
        "[numthreads(2, 2, 1)] void K() { QuadReadAcrossY(1); }",
        "multiple of 4",
    ),
    "deep_expression": (f"int f() {{ return {'- ' * 5000} 1; }} {BODY}", "nest"),
    "huge_copy": (f"void f() {{ float a[9999999] = {{ 1 }}; }} {BODY}", "too large"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_reported_at_its_line(kiln, name):
    line, cause = FAULTS[name]
    pragma = "" if "#pragma" in line else "#pragma kernel K"
    kiln.put("a.compute", f"{pragma}\n#define D(x) x \\\n x\n/* two\nlines */ \n{line}\n")
    message = kiln.refuses("inspect", "a.compute")
    assert "a.compute:6: error" in message
    assert cause in message


def test_the_search_for_kernels_soon_leaves_a_file_that_includes_itself_twice(kiln):
    """Following every path through it would use up the limit on tokens before the pragma."""
    kiln.put("loop.hlsl", 2 * '#include "loop.hlsl"\n')
    guarded = '#ifndef SKIP\n#include "loop.hlsl"\n#endif\n'
    kiln.put("a.compute", f"{guarded}#pragma kernel K SKIP\n{ONE_THREAD} void K() {{}}")
    assert list(kernels(kiln, "a.compute")) == ["K"]

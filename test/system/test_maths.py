"""simulation.maths: the same bits on every machine, in users' libraries too."""

import contextlib
import math
import sqlite3
import uuid
from pathlib import Path

from harness import ORRERY, ROOT, SANITIZED, Json, SystemTest, compile_model, values, warning_counts

DEMO = ROOT / "config/scenarios/demo.yaml"
FIXTURES = Path(__file__).parent / "fixtures"
BINDINGS = ROOT / "lib/smi/bindings"
HOST = "--set=simulation.maths=host"

# glibc then takes the code that it has for an older processor.
OLDER_CPU = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA"}
HAS_FMA = {"fma", "avx2"} <= set(Path("/proc/cpuinfo").read_text(encoding="utf-8").split())

# Each of these models adds up the bits of many results, so that one last bit shows.
CALLS = 20_000
SUM_IN_C = f"""#include <math.h>
#include <stdint.h>
#include <string.h>
static uint32_t bits(double x) {{ uint64_t all; memcpy(&all, &x, 8); return (uint32_t)all; }}
static double sum_of_bits(void) {{
  uint32_t sum = 0;
  for (int i = 1; i <= {CALLS}; ++i) sum += bits(sin(i / 1024.0)) + bits(exp(i / 1024.0));
  return sum;
}}
"""
C_MODEL = SUM_IN_C + """#include <pthread.h>
static double out, in_thread;
static void* work(void* unused) { in_thread = sum_of_bits(); return unused; }
int SMIModelInit(const char* instance) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  pthread_join(thread, NULL);
  out = sum_of_bits();
  SMIPublishData("in_thread", SMI_FLOAT64, &in_thread, 1, SMI_OUT);
  return SMIPublishData("out", SMI_FLOAT64, &out, 1, SMI_OUT) < 0;
}"""
FORTRAN_MODEL = f"""subroutine smi_model_init(instance)
  use orrery_smi
  character(*), intent(in) :: instance
  real(8), target, save :: out
  integer(8) :: total
  total = 0
  do i = 1, {CALLS}
    total = total + ibits(transfer(sin(i/1024d0), total), 0, 32) &
                  + ibits(transfer(exp(i/1024d0), total), 0, 32)
  end do
  out = ibits(total, 0, 32)
  call smi_publish("out", out, smi_out)
end subroutine
"""
FMU_CODE = SUM_IN_C + """
static double out;
void* fmi2Instantiate() { return &out; }
int fmi2SetupExperiment() { return 0; }
int fmi2EnterInitializationMode() { return 0; }
int fmi2ExitInitializationMode() { return 0; }
int fmi2DoStep() { out = sum_of_bits(); return 0; }
int fmi2GetReal(void* fmu, const void* ids, size_t count, double* got) { *got = out; return 0; }
int fmi2Terminate() { return 0; }
void fmi2FreeInstance() {}
"""
FMU_DESCRIPTION = """<fmiModelDescription fmiVersion="2.0" modelName="Sum" guid="sum">
  <CoSimulation modelIdentifier="Sum"/>
  <ModelVariables>
    <ScalarVariable name="out" valueReference="0" causality="output"><Real/></ScalarVariable>
  </ModelVariables>
</fmiModelDescription>"""
INIT = "int SMIModelInit(const char* instance) { return 0; }"


def scenario(*equipment: Json, **sections: Json) -> Json:
    return {"simulation": {"dt": 1, "stop_time": 2}, "equipment": equipment, **sections}


def c_model(id: str = "m", **keys: Json) -> Json:
    return {"id": id, "library": compile_model(C_MODEL, "-O2", "-lm"), **keys}


def sum_by_libm() -> int:
    """What the models give with the C library's functions, which are Python's too."""
    results = (f(i / 1024) for i in range(1, CALLS + 1) for f in (math.sin, math.exp))
    return sum(int(math.frexp(abs(result))[0] * 2**53) for result in results) % 2**32


class MathsTest(SystemTest):
    def outputs(self, plan: Json, *arguments: str, **options: Json) -> Json:
        return values(self.summary(plan, *arguments, **options)["parameters"])

    def fortran(self, source: str, *flags: str) -> Json:
        binding = [BINDINGS / f"fortran/orrery_smi{part}.f90" for part in ("_c", "")]
        file = self.write("model.f90", source)
        self.execute("gfortran", "-shared", "-fPIC", *flags, "-o", "libfortran.so", *binding, file)
        return {"id": "m", "library": "libfortran.so"}

    def fmu(self, code: str) -> Json:
        library = Path(compile_model(code, "-O2", "-lm")).read_bytes()
        self.write("Sum.fmu/binaries/linux64/Sum.so", library)
        self.write("Sum.fmu/modelDescription.xml", FMU_DESCRIPTION)
        return {"id": "m", "fmu": "Sum.fmu"}

    def edit(self, file: str, script: str) -> None:
        with contextlib.closing(sqlite3.connect(self.folder / file)) as database:
            database.executescript(script)


class SameBits(MathsTest):
    def assert_one_digest(self, plan: Json, *arguments: str) -> None:
        portable, older, host, older_host = (
            self.summary(plan, *arguments, *maths, env=env)["digest"]
            for maths in ([], [HOST])
            for env in ({}, OLDER_CPU)
        )
        self.assertEqual(portable, older)
        self.assertNotEqual(portable, host)
        self.assertEqual(host != older_host, HAS_FMA)

    def test_the_demo_has_one_digest_with_and_without_fma(self) -> None:
        self.assert_one_digest(DEMO, f"--set=simulation.stop_time={5 if SANITIZED else 30}min")

    def test_so_has_a_users_model_and_with_host_it_gets_what_libm_gives(self) -> None:
        portable = set()
        for model in c_model(), c_model(worker="w"), self.fortran(FORTRAN_MODEL), self.fmu(FMU_CODE):
            with self.subTest(model):
                self.assert_one_digest(scenario(model))
                self.assertEqual(self.outputs(scenario(model), HOST)["m.out"], sum_by_libm())
                summary = self.summary(scenario(model))
                self.assertEqual(summary["warnings"], [])
                portable.add(values(summary["parameters"])["m.out"])
        self.assertEqual(len(portable), 1)

    def test_a_models_own_thread_has_the_maths_of_its_run(self) -> None:
        for maths in [], [HOST]:
            got = self.outputs(scenario(c_model()), *maths)
            self.assertEqual(got["m.in_thread"], got["m.out"])

    def test_so_have_the_threads_that_step_models(self) -> None:
        source = SUM_IN_C + """static double out;
        static void step(void* context, SMITime time, SMITime dt) { out = sum_of_bits(); }
        int SMIModelInit(const char* id) {
          return SMIPublishData("out", SMI_FLOAT64, &out, 1, SMI_OUT) < 0 || SMIOnStep(step, 0) < 0;
        }"""
        equipment = [{"id": id, "library": compile_model(source, "-O2", "-lm")} for id in "ab"]
        for maths in [], [HOST]:
            alone, spread = (
                self.summary(scenario(*equipment, bench={"threads": count}), *maths)["digest"]
                for count in (1, 2)
            )
            self.assertEqual(spread, alone)

    def test_one_daemon_runs_each_maths_after_the_other(self) -> None:
        daemon = self.daemon()
        for maths in "portable", "host", "portable":
            plan = scenario(c_model(), {"id": "body", "model": "dynamics"})
            plan["simulation"]["maths"] = maths
            daemon.call("load", path=str(self.scenario_file(plan)))
            self.assertEqual(daemon.call("run_until", time=2)["digest"], self.summary(plan)["digest"])

    def test_a_worker_with_other_maths_is_refused(self) -> None:
        bench = {"session": "test-" + uuid.uuid4().hex[:12], "workers": {"w": {"attach": True}}}
        file = self.scenario_file(scenario(c_model(worker="w"), bench=bench))
        self.start(ORRERY, "worker", file, "--name=w", HOST)
        self.assertIn("have different maths", self.orrery("run", file, status=2).stderr)

    def test_a_fault_on_a_wide_integer_is_rounded_once(self) -> None:
        source = """static int64_t out = INT64_C(1) << 62;
        int SMIModelInit(const char* id) { return SMIPublishData("out", SMI_INT64, &out, 1, SMI_OUT) < 0; }"""
        model = {"id": "m", "library": compile_model(source)}
        for bias, change in (0.49, 0), (0.5, 1), (-0.51, -1):
            faults = [{"at": 0, "target": "m.out", "kind": "bias", "value": bias}]
            self.assertEqual(int(self.outputs(scenario(model, faults=faults))["m.out"]), 2**62 + change)


class Recordings(MathsTest):
    def replay_notes(self, *arguments: str, **options: Json) -> str:
        return " ".join(self.orrery("replay", "run.orr", "--json", *arguments, status=1, **options).json["notes"])

    def test_a_run_file_says_which_maths_made_it(self) -> None:
        self.summary(scenario(c_model()), "--record=run.orr")
        self.summary(scenario(c_model()), "--record=host.orr", HOST)
        portable, host = (self.orrery("info", name, "--json").json for name in ("run.orr", "host.orr"))
        self.assertEqual((portable["maths"], host["maths"]), ("portable", "host"))
        self.assertIn(f"portable, fingerprint {portable['maths_fingerprint']}", self.orrery("info", "run.orr").stdout)
        self.assertIn("made with different maths", self.orrery("diff", "run.orr", "host.orr", status=1).stdout)

    def test_a_replay_that_differs_says_so_if_the_maths_do(self) -> None:
        self.summary(scenario(c_model()), "--record=run.orr")
        self.orrery("replay", "run.orr", env=OLDER_CPU)
        self.assertIn("made with simulation.maths: portable, and this one has host", self.replay_notes(HOST))
        other_model = "--set=equipment.m.library=" + compile_model(INIT)
        self.assertNotIn("maths", self.orrery("replay", "run.orr", other_model, status=1).stdout)
        self.edit("run.orr", "UPDATE facts SET value = '0' WHERE name = 'maths_fingerprint'")
        self.assertIn("SLEEF", self.replay_notes(other_model))

    def test_a_file_of_format_2_that_does_not_name_its_maths_is_refused(self) -> None:
        self.summary(scenario(c_model()), "--record=run.orr")
        self.edit("run.orr", "DELETE FROM facts WHERE name = 'maths'")
        self.assertIn("draft of format 2", self.orrery("info", "run.orr", status=2).stderr)

    def test_the_hosts_fingerprint_tells_one_processor_from_another(self) -> None:
        self.summary(scenario(c_model()), "--record=run.orr", HOST)
        replay = self.orrery("replay", "run.orr", env=OLDER_CPU, status=int(HAS_FMA))
        self.assertEqual("The host maths round differently here" in replay.stdout, HAS_FMA)

    def test_a_run_of_format_1_has_the_hosts_maths_and_keeps_its_nans(self) -> None:
        self.assertEqual(self.orrery("info", FIXTURES / "format-1.orr", "--json").json["maths"], "host")
        source = """#include <math.h>
        static double out = -NAN;
        int SMIModelInit(const char* id) { return SMIPublishData("out", SMI_FLOAT64, &out, 1, SMI_OUT) < 0; }"""
        self.summary(scenario({"id": "m", "library": compile_model(source)}), "--record=run.orr", HOST)
        self.edit("run.orr", "DELETE FROM overrides")
        self.orrery("replay", "run.orr", status=1)
        self.edit("run.orr", "DELETE FROM facts WHERE name LIKE 'maths%'; PRAGMA user_version = 1")
        self.orrery("replay", "run.orr")

    def test_a_restored_run_keeps_the_maths_of_its_checkpoint(self) -> None:
        short = "--set=simulation.stop_time=20"
        save = f"--set=checkpoints=[{{at: 10, file: '{self.folder}/a.ckpt'}}]"
        digest = self.summary(DEMO, short, HOST, save)["digest"]
        restored = self.summary(DEMO, short, "--restore=a.ckpt", "--record=run.orr")
        self.assertEqual(restored["digest"], digest)
        self.assertEqual(warning_counts(restored), {("from_checkpoint", "simulation.maths"): 1})
        refused = self.orrery("replay", "run.orr", "--set=simulation.maths=portable", status=2)
        self.assertIn("simulation.maths is host in it, and portable in the scenario", refused.stderr)


class Escapes(MathsTest):
    COMPLEX = "#include <complex.h>\ndouble complex turn(double complex z) { return cexp(z); }\n"

    def warning(self, *equipment: Json) -> Json:
        (warning,) = self.summary(scenario(*equipment))["warnings"]
        self.assertEqual(warning["kind"], "maths_escape")
        return warning

    def test_what_a_library_calls_is_named_with_the_mend(self) -> None:
        for source, flags, expected in [
            (self.COMPLEX, [], "it calls cexp (write complex functions with real ones)"),
            ("long double f(long double x) { return sinl(x); }", [], "sinl (use double"),
            ("double f(double x) { return j0(x); }", [], "j0 (build a function of your own"),
            (
                "void f(double* x) { for (int i = 0; i < 64; ++i) x[i] = sin(x[i]); }",
                ["-O3", "-ffast-math"],
                "_ZGVbN2v_sin (build it with -fno-tree-vectorize",
            ),
            (
                '__attribute__((target_clones("fma", "default"))) double f(double x) { return x; }',
                [],
                "the processor choose f (",
            ),
            ('int f(void) { return __builtin_cpu_supports("fma"); }', [], "calls __builtin_cpu_supports"),
        ]:
            with self.subTest(expected):
                library = compile_model(f"#include <math.h>\n{source}\n{INIT}", *flags, "-lm")
                self.assertIn(expected, self.warning({"id": "m", "library": library})["message"])

    def test_each_instance_is_counted_wherever_it_runs_and_not_with_the_hosts_maths(self) -> None:
        model = {"library": compile_model(self.COMPLEX + INIT, "-lm")}
        for more in {}, {"worker": "w"}:
            equipment = [{"id": id, **model, **more} for id in "ab"]
            warning = self.warning(*equipment)
            self.assertEqual((warning["name"], warning["count"]), ("libmodel.so", 2))
            self.assertEqual(self.summary(scenario(*equipment), HOST)["warnings"], [])
        self.assertIn("cexp", self.orrery("check", self.scenario_file(scenario({"id": "m", **model}))).stdout)

    def test_a_library_that_it_needs_is_named(self) -> None:
        needed = Path(compile_model(self.COMPLEX, "-lm", "-Wl,-soname,libturn.so"))
        self.write("libturn.so", needed.read_bytes())
        flags = "-Wl,--no-as-needed", str(needed), f"-Wl,-rpath,{self.folder}"
        warning = self.warning({"id": "m", "library": compile_model(INIT, *flags)})
        self.assertIn("libturn.so, which it needs, calls cexp", warning["message"])

    def test_a_replay_that_differs_names_it_again(self) -> None:
        model = {"id": "m", "library": compile_model(self.COMPLEX + C_MODEL, "-lm")}
        self.summary(scenario(model), "--record=run.orr")
        replay = self.orrery("replay", "run.orr", "--set=equipment.m.library=" + compile_model(INIT), status=1)
        self.assertIn("libmodel.so may round differently here", replay.stdout)

    def test_an_fmu_is_named(self) -> None:
        self.assertEqual(self.warning(self.fmu(self.COMPLEX + FMU_CODE))["name"], "Sum.fmu")

    def test_the_mends_for_fortran_work(self) -> None:
        for statement, flags, mend in [
            ("b = matmul(a, a)", [], "-O2"),
            ("b = sin(a)", ["-O2"], "-fno-tree-vectorize"),
        ]:
            source = f"{FORTRAN_MODEL}subroutine f(a, b)\nreal(8) a(30, 30), b(30, 30)\n{statement}\nend"
            self.assertIn(mend, self.warning(self.fortran(source, *flags))["message"])
            self.assertEqual(self.summary(scenario(self.fortran(source, *flags, mend)))["warnings"], [])

    def test_exact_functions_and_static_variables_are_no_escape(self) -> None:
        source = """#include <cmath>
        #include <string>
        inline std::string& name() { static std::string text; return text; }
        double f(double x) { return std::fmod(x, 3) + std::sqrt(x) + std::floor(x) + name().size(); }
        """
        library = compile_model(source + INIT, language="c++")
        self.assertEqual(self.summary(scenario({"id": "m", "library": library}))["warnings"], [])

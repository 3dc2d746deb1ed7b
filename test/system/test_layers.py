"""The build refuses a link that the architecture forbids."""

from harness import ROOT, SystemTest

PROJECT = f"""cmake_minimum_required(VERSION 3.25)
project(Layers NONE)
include(GNUInstallDirs)
include([[{ROOT}/cmake/Layer.cmake]])
orrery_add_layers(hal)
orrery_add_layers(lib)
orrery_check_layers()
message(FATAL_ERROR "The layers are in order")  # There is nothing to build.
"""


class Layers(SystemTest):
    def verdict(self, folders: dict[str, str]) -> str:
        top = self.write("CMakeLists.txt", PROJECT).parent
        for folder, text in folders.items():
            (top / folder).mkdir(parents=True)
            (top / folder / "CMakeLists.txt").write_text(text)
        said = self.execute("cmake", "-S", top, "-B", top / "build", status=1).stderr
        return " ".join(said.split())

    def test_a_bus_may_link_the_server(self) -> None:
        folders = {
            "hal/can": "orrery_layer(can PRIVATE Orrery::rpc m)",
            "lib/server/rpc": "orrery_layer(rpc)",
        }
        self.assertIn("The layers are in order", self.verdict(folders))

    def test_the_server_may_not_link_a_bus(self) -> None:
        folders = {
            "hal/can": "orrery_layer(can)",
            "lib/server/rpc": "orrery_layer(rpc PRIVATE Orrery::can)",
        }
        self.assertIn("lib/server/rpc links hal/can", self.verdict(folders))

    def test_a_target_in_between_hides_nothing(self) -> None:
        folders = {
            "lib/spacecraft/obc": "orrery_layer(obc)",
            "lib/record/writer": """orrery_layer(writer PUBLIC helper)
                add_library(helper INTERFACE)
                target_link_libraries(helper INTERFACE Orrery::obc)""",
        }
        self.assertIn("lib/record/writer links lib/spacecraft/obc", self.verdict(folders))

    def test_a_cycle_is_spelt_out(self) -> None:
        folders = {
            "lib/server/a": "orrery_layer(a PUBLIC Orrery::b)",
            "lib/server/b": "orrery_layer(b PRIVATE Orrery::a)",
        }
        self.assertIn("cycle: orrery_a -> orrery_b -> orrery_a", self.verdict(folders))

import importlib
import os


def paints_a_window(binding):
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    widgets = importlib.import_module(f"{binding}.QtWidgets")
    core = importlib.import_module(f"{binding}.QtCore")
    application = widgets.QApplication([])
    window = widgets.QLabel()
    window.setStyleSheet("background: #ff0000")
    window.resize(20, 10)
    window.show()
    application.processEvents()
    # JPEG is a plugin's work, and the other two are what a desktop would load.
    assert window.grab().save("window.jpg")
    plugins = core.QLibraryInfo.path(core.QLibraryInfo.LibraryPath.PluginsPath)
    for name in os.listdir(f"{plugins}/platforms"):
        if "xcb" in name or "wayland" in name:
            loader = core.QPluginLoader(f"{plugins}/platforms/{name}")
            assert loader.load(), loader.errorString()
    return window.grab().toImage().pixelColor(5, 5).name() == "#ff0000"


def use_pygame():
    os.environ["SDL_VIDEODRIVER"] = "dummy"
    import pygame

    screen = pygame.display.set_mode((20, 20))
    pygame.draw.circle(screen, "red", (10, 10), 5)
    pygame.image.save(screen, "circle.png")
    assert pygame.image.load("circle.png").get_at((10, 10))[:3] == (255, 0, 0)


def use_pyqt6():
    assert paints_a_window("PyQt6")


def use_pyside6_essentials():
    assert paints_a_window("PySide6")

def use_av():
    import av
    import numpy

    with av.open("grey.mp4", "w") as file:
        stream = file.add_stream("mpeg4", rate=5, width=32, height=32)
        frame = av.VideoFrame.from_ndarray(numpy.full((32, 32, 3), 128, "uint8"))
        file.mux([*stream.encode(frame), *stream.encode()])
    with av.open("grey.mp4") as file:
        assert abs(next(file.decode()).to_ndarray(format="rgb24").mean() - 128) < 3


def use_fonttools():
    from fontTools.misc import bezierTools

    assert bezierTools.COMPILED
    assert bezierTools.calcQuadraticBounds((0, 0), (50, 100), (100, 0)) == (0, 0, 100, 50)


def use_imageio_ffmpeg():
    import imageio_ffmpeg

    writer = imageio_ffmpeg.write_frames("black.mp4", (32, 32))
    for frame in (None, *[bytes(32 * 32 * 3)] * 3):
        writer.send(frame)
    writer.close()
    assert imageio_ffmpeg.count_frames_and_secs("black.mp4")[0] == 3


def use_opencv_python():
    import cv2
    import numpy

    image = cv2.rectangle(numpy.zeros((40, 40), "uint8"), (10, 10), (20, 30), 255, -1)
    cv2.imwrite("box.png", image)
    contours, _ = cv2.findContours(cv2.imread("box.png", 0), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    assert [cv2.contourArea(contour) for contour in contours] == [200]


def use_pillow():
    from PIL import Image

    Image.new("RGB", (8, 8), (1, 2, 3)).save("dot.webp", lossless=True)
    assert Image.open("dot.webp").resize((2, 2)).getpixel((0, 0)) == (1, 2, 3)


def use_pillow_heif():
    import pillow_heif
    from PIL import Image

    pillow_heif.register_heif_opener()
    Image.new("RGB", (64, 64), (200, 200, 200)).save("grey.heic")
    assert abs(Image.open("grey.heic").getpixel((9, 9))[0] - 200) < 4


def use_pymupdf():
    import pymupdf

    document = pymupdf.open()
    document.new_page().insert_text((50, 50), "moored")
    assert pymupdf.open(stream=document.tobytes())[0].get_text() == "moored\n"


def use_pypdfium2():
    import pypdfium2

    bitmap = pypdfium2.PdfDocument.new().new_page(20, 10).render(scale=2).to_numpy()
    assert bitmap.shape[:2] == (20, 40) and bitmap.min() == 255


def use_soundfile():
    import soundfile

    soundfile.write("half.flac", [0.5] * 800, 8000)
    samples, rate = soundfile.read("half.flac")
    assert (samples.sum(), rate) == (400, 8000)


def use_soxr():
    import numpy
    import soxr

    samples = soxr.resample(numpy.ones(8000), 8000, 16000)
    assert len(samples) == 16000 and abs(samples[8000] - 1) < 1e-3

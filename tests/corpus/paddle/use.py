def use_paddleocr():
    """Its models come from its makers' servers, so this goes as far as is possible without one."""
    import numpy
    from paddleocr import PaddleOCR  # noqa: F401
    from paddlex.inference.models.text_detection.processors import DBPostProcess

    heat = numpy.zeros((1, 1, 64, 64), "float32")
    heat[..., 20:30, 10:50] = 1
    boxes, scores = DBPostProcess()([heat], [(64, 64, 1, 1)])
    assert len(boxes[0]) == 1 and scores[0][0] > 0.9


def use_paddlepaddle():
    import paddle

    assert paddle.linalg.inv(2 * paddle.eye(2)).tolist() == [[0.5, 0], [0, 0.5]]

POINTS = [[n] for n in range(100)]
CLASSES = [int(n >= 50) for n in range(100)]


def separates(model):
    import numpy

    model.fit(numpy.array(POINTS), CLASSES)
    return model.predict(numpy.array([[3], [96]])).tolist() == [0, 1]


def doubling_model():
    from onnx import parser

    text = """<ir_version: 8, opset_import: ["" : 17]>
        twice (float[2] x) => (float[2] y) { y = Add(x, x) }"""
    return parser.parse_model(text)


def use_catboost():
    import catboost

    assert separates(catboost.CatBoostClassifier(iterations=10, verbose=False))


def use_ctranslate2():
    import ctranslate2
    import numpy

    view = ctranslate2.StorageView.from_array(numpy.array([0.5, 2.0], "float32"))
    assert numpy.array(view.to(ctranslate2.DataType.float16)).tolist() == [0.5, 2.0]


def use_faiss_cpu():
    import faiss
    import numpy

    index = faiss.IndexFlatL2(1)
    index.add(numpy.array(POINTS, "float32"))
    assert index.search(numpy.array([[41.8]], "float32"), 2)[1].tolist() == [[42, 41]]


def use_jax():
    import jax

    assert jax.jit(jax.grad(lambda x: x**3))(2.0) == 12
    assert jax.numpy.linalg.cholesky(4 * jax.numpy.eye(2)).tolist() == [[2, 0], [0, 2]]


def use_lightgbm():
    import lightgbm

    assert separates(lightgbm.LGBMClassifier(verbose=-1))


def use_ml_dtypes():
    import ml_dtypes

    assert float(ml_dtypes.bfloat16(257)) == 256


def use_numba():
    import numba

    @numba.njit(parallel=True)
    def total(count):
        result = 0
        for n in numba.prange(count):
            result += n
        return result

    assert total(101) == 5050


def use_onnx():
    import onnx

    onnx.checker.check_model(doubling_model(), full_check=True)
    assert (
        onnx.version_converter.convert_version(doubling_model(), 18).opset_import[0].version == 18
    )


def use_onnxruntime():
    import numpy
    import onnxruntime

    session = onnxruntime.InferenceSession(doubling_model().SerializeToString())
    assert session.run(None, {"x": numpy.array([1, 2], "float32")})[0].tolist() == [2, 4]


def use_openvino():
    import numpy
    import openvino

    with open("twice.onnx", "wb") as file:
        file.write(doubling_model().SerializeToString())
    model = openvino.Core().compile_model("twice.onnx", "CPU")
    assert model(numpy.array([1, 2], "float32"))[0].tolist() == [2, 4]


def use_safetensors():
    import numpy
    from safetensors.numpy import load, save

    assert load(save({"a": numpy.arange(3)}))["a"].tolist() == [0, 1, 2]


def use_scikit_learn():
    from sklearn.ensemble import HistGradientBoostingClassifier

    assert separates(HistGradientBoostingClassifier())


def use_sentencepiece():
    import sentencepiece

    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["ab ba"] * 9), model_prefix="m", model_type="char", vocab_size=6
    )
    processor = sentencepiece.SentencePieceProcessor(model_file="m.model")
    assert processor.encode("ab", out_type=str) == ["▁", "a", "b"]


def use_spacy():
    import spacy

    assert [token.text for token in spacy.blank("en")("Don't stop.")] == ["Do", "n't", "stop", "."]


def use_tensorflow_cpu():
    import keras
    import tensorflow

    layer = keras.layers.Dense(1, kernel_initializer="ones")
    assert layer(tensorflow.ones((1, 3))).numpy().tolist() == [[3]]
    square = tensorflow.function(lambda x: x @ x, jit_compile=True)
    assert square(2 * tensorflow.eye(2)).numpy().tolist() == [[4, 0], [0, 4]]


def use_tiktoken():
    import tiktoken

    ranks = {bytes([n]): n for n in range(256)} | {b"ab": 256}
    encoding = tiktoken.Encoding("ab", pat_str=r"\w+", mergeable_ranks=ranks, special_tokens={})
    assert encoding.encode("abc") == [256, 99]


def use_tokenizers():
    from tokenizers import Tokenizer, models

    tokenizer = Tokenizer(models.BPE({"a": 0, "b": 1, "ab": 2}, [("a", "b")]))
    assert tokenizer.compile().encode("aba").ids == [2, 0]


def use_xgboost_cpu():
    import xgboost

    assert separates(xgboost.XGBClassifier(n_estimators=5))

from math import isclose, pi


def use_astropy():
    from astropy.time import Time

    assert Time("2017-01-01", scale="utc").tai.iso == "2017-01-01 00:00:37.000"


def use_biopython():
    from Bio.Align import PairwiseAligner

    assert PairwiseAligner(mode="local", mismatch_score=-9, gap_score=-9).score("TACGT", "ACG") == 3


def use_bottleneck():
    import bottleneck

    assert bottleneck.move_sum([1.0, 2, 3], 2)[1:].tolist() == [3, 5]


def use_cvxpy():
    import cvxpy

    x = cvxpy.Variable()
    for solver in ("CLARABEL", "OSQP", "SCS"):
        problem = cvxpy.Problem(cvxpy.Minimize(cvxpy.square(x)), [x >= 3])
        assert isclose(problem.solve(solver), 9, rel_tol=1e-2)


def use_gmpy2():
    import gmpy2

    assert gmpy2.next_prime(2**64) == 2**64 + 13


def use_h3():
    import h3

    assert len(h3.grid_disk(h3.latlng_to_cell(50, 0, 7), 2)) == 19


def use_h5py():
    import h5py

    with h5py.File("n.h5", "w") as file:
        file.create_dataset("n", data=range(101), compression="gzip")
    with h5py.File("n.h5") as file:
        assert file["n"][:].sum() == 5050


def use_igraph():
    import igraph

    assert igraph.Graph.Famous("Petersen").girth() == 5


def use_matplotlib():
    from matplotlib import pyplot

    pyplot.figure(figsize=(1, 1), dpi=50, facecolor="red").text(0.5, 0.5, "a")
    pyplot.savefig("red.png")
    assert pyplot.imread("red.png")[0, 0].tolist() == [1, 0, 0, 1]


def use_netcdf4():
    import netCDF4

    with netCDF4.Dataset("n.nc", "w") as file:
        file.createDimension("x", 101)
        file.createVariable("n", "i4", ["x"], compression="zlib")[:] = range(101)
    with netCDF4.Dataset("n.nc") as file:
        assert file["n"][:].sum() == 5050


def use_numexpr():
    import numexpr

    assert numexpr.evaluate("sum(n * n)", {"n": [1, 2, 3]}) == 14


def use_numpy():
    import numpy

    assert numpy.linalg.solve([[2, 0], [0, 4]], [2, 2]).tolist() == [1, 0.5]


def use_ortools():
    from ortools.sat.python import cp_model

    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    x = model.new_int_var(0, 100, "x")
    model.add(7 * x <= 50)
    model.maximize(x)
    assert solver.solve(model) == cp_model.OPTIMAL and solver.value(x) == 7


def use_pyproj():
    import pyproj

    x, _ = pyproj.Transformer.from_crs(4326, 3857).transform(0, 180)
    assert isclose(x, 6378137 * pi)


def use_pywavelets():
    import pywt

    assert isclose(pywt.dwt([1, 1], "haar")[0][0], 2**0.5)


def use_rasterio():
    import numpy
    import rasterio

    shape = {"width": 2, "height": 2, "count": 1, "dtype": "uint8"}
    with rasterio.open("map.tif", "w", crs="EPSG:4326", **shape) as file:
        file.write(numpy.full((1, 2, 2), 3, "uint8"))
    with rasterio.open("map.tif") as file:
        assert (file.read().sum(), file.crs.to_epsg()) == (12, 4326)


def use_rdkit():
    from rdkit import Chem
    from rdkit.Chem.rdMolDescriptors import CalcMolFormula

    assert CalcMolFormula(Chem.MolFromSmiles("CCO")) == "C2H6O"


def use_rtree():
    from rtree.index import Index

    index = Index()
    for n in range(9):
        index.insert(n, (n, n, n, n))
    assert list(index.nearest((4.2, 4.2), 1)) == [4]


def use_scikit_image():
    import numpy
    from skimage.measure import label

    assert label(numpy.array([[1, 0, 1, 1]])).tolist() == [[1, 0, 2, 2]]


def use_scipy():
    from scipy import integrate, linalg

    assert isclose(integrate.quad(lambda x: 4 / (1 + x * x), 0, 1)[0], pi)
    assert linalg.eigvalsh([[4, 0], [0, 9]]).tolist() == [4, 9]


def use_shapely():
    import shapely

    assert shapely.box(0, 0, 2, 2).intersection(shapely.box(1, 1, 3, 3)).area == 1


def use_statsmodels():
    from statsmodels.nonparametric.smoothers_lowess import lowess

    assert isclose(lowess([2 * n for n in range(9)], list(range(9)))[4, 1], 8)


def use_z3_solver():
    import z3

    x, solver = z3.Int("x"), z3.Solver()
    solver.add(x * x == 49, x < 0)
    assert solver.check() == z3.sat and solver.model()[x].as_long() == -7

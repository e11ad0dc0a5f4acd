"""ONNX models as bytes, written without the onnx package."""

from chains import field


def model(*parts):
    return field(7, *parts)


def node(op_type, inputs, outputs, *more):
    ends = [field(1, name) for name in inputs] + [field(2, name) for name in outputs]
    return field(1, *ends, field(4, op_type), *more)


def attribute(name, *parts):
    return field(5, field(1, name), *parts)


def graph_input(name, *parts):
    return field(11, field(1, name), *parts)


def initializer(name, code, dims, *data):
    return field(5, *(field(1, size) for size in dims), field(2, code), field(8, name), *data)


def graph_output(name):
    return field(12, field(1, name))


def opset(version, domain=""):
    return field(8, field(1, domain), field(2, version))

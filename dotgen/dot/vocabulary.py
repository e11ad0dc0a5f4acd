"""The attributes that Graphviz knows, up to version 14, and the words that some of them take."""

from __future__ import annotations


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_COMMON = _words("""
    class color colorscheme comment fillcolor fontcolor fontname fontsize href id label layer
    nojustify penwidth style target tooltip URL""")
_CLUSTER = _COMMON | _words("""
    area bb bgcolor cluster gradientangle K labeljust labelloc lheight lp lwidth margin ordering
    pencolor peripheries rank sortv""")
_TAG = _words("""
    align bgcolor border cellpadding cellspacing color fixedsize gradientangle height href id port
    sides style target title tooltip valign width""")

# By kind of element. Clusters inherit from the graph or group round them, so those take theirs.
ATTRIBUTES = {
    "graph": _CLUSTER
    | _words("""
        _background beautify center charset clusterrank compound concentrate Damping defaultdist
        dim dimen diredgeconstraints dpi epsilon esep fontnames fontpath forcelabels imagepath
        inputscale label_scheme landscape layerlistsep layers layerselect layersep layout levels
        levelsgap linelength maxiter mclimit mindist mode model mosek newrank nodesep normalize
        notranslate nslimit nslimit1 oneblock orientation outputorder overlap overlap_scaling
        overlap_shrink pack packmode pad page pagedir quadtree quantum rankdir ranksep ratio
        remincross repulsiveforce resolution root rotate rotation scale searchsize sep showboxes
        size smoothing splines start stylesheet TBbalance truecolor viewport voro_margin
        xdotversion"""),
    "cluster": _CLUSTER,
    "group": _CLUSTER,
    "node": _COMMON
    | _words("""
        area distortion fixedsize gradientangle group height image imagepos imagescale labelloc
        margin ordering orientation peripheries pin pos rects regular root samplepoints shape
        shapefile showboxes sides skew sortv vertices width xlabel xlp z"""),
    "edge": _COMMON
    | _words("""
        arrowhead arrowsize arrowtail constraint decorate dir edgehref edgetarget edgetooltip
        edgeURL head_lp headclip headhref headlabel headport headtarget headtooltip headURL
        labelangle labeldistance labelfloat labelfontcolor labelfontname labelfontsize labelhref
        labeltarget labeltooltip labelURL len lhead lp ltail minlen pos radius samehead sametail
        showboxes tail_lp tailclip tailhref taillabel tailport tailtarget tailtooltip tailURL
        weight xlabel xlp"""),
    "table": _TAG | _words("cellborder columns rows"),
    "cell": _TAG | _words("balign colspan rowspan"),
    "font": _words("color face point-size"),
}

_BOOLEAN = _words("true false yes no")
_BOOLEAN_ATTRIBUTES = _words("""
    beautify center cluster compound concentrate constraint decorate forcelabels headclip
    labelfloat landscape newrank nojustify notranslate oneblock overlap_shrink pin regular
    remincross tailclip truecolor""")

# Graphviz reads these words exactly,
EXACT_CHOICES = {
    "clusterrank": _words("local global none"),
    "dir": _words("forward back both none"),
    "fontnames": _words("svg ps gd"),
    "imagepos": _words("tl tc tr ml mc mr bl bc br"),
    "layout": _words("circo dot fdp neato nop nop1 nop2 osage patchwork sfdp twopi"),
    "mode": _words("major KK sgd hier ipsep spring maxent"),
    "model": _words("circuit mds shortpath subset"),
    "ordering": _words("in out"),
    "outputorder": _words("breadthfirst nodesfirst edgesfirst"),
    "packmode": _words("array aspect clust cluster graph node"),
    "pagedir": _words("BL BR TL TR RB RT LB LT"),
    "rank": _words("same min source max sink"),
    "rankdir": _words("TB LR BT RL"),
    "ratio": _words("auto compress expand fill"),
    "shape": _words("""
        assembly box box3d cds circle component custom cylinder diamond doublecircle doubleoctagon
        egg ellipse epsf fivepoverhang folder hexagon house insulator invhouse invtrapezium
        invtriangle larrow lpromoter Mcircle Mdiamond Mrecord Msquare none note noverhang octagon
        oval parallelogram pentagon plain plaintext point polygon primersite promoter proteasesite
        proteinstab rarrow record rect rectangle restrictionsite ribosite rnastab rpromoter
        septagon signature square star tab terminator threepoverhang trapezium triangle
        tripleoctagon underline utr"""),
    "start": _words("random regular self"),
    "style": _words("""
        bold dashed diagonals dotted filled invis invisible radial rounded setlinewidth solid
        striped tapered wedged"""),
}
# these in any letter case,
CASELESS_CHOICES = {
    **dict.fromkeys(_BOOLEAN_ATTRIBUTES, _BOOLEAN),
    "align": _words("left center right text"),
    "balign": _words("left center right"),
    "valign": _words("top middle bottom"),
    "fixedsize": _BOOLEAN | {"shape"},
    "imagescale": _BOOLEAN | _words("width height both"),
    "overlap": _BOOLEAN
    | _words("""
        compress ipsep ortho orthoxy orthoyx oscale portho porthoxy porthoyx prism scale scalexy
        voronoi vpsc"""),
    "quadtree": _BOOLEAN | _words("fast none normal"),
    "smoothing": _words("avg_dist graph_dist none power_dist rng spring triangle"),
    "TBbalance": _words("min max"),
    "splines": _BOOLEAN | _words("compound curved line none ortho polyline spline"),
}
# and of these only the first letter.
INITIAL_CHOICES = {"labeljust": _words("l c r"), "labelloc": _words("t c b")}

CLUSTER_ATTRIBUTES = _words("lhead ltail")  # their values name clusters
# These may be a number, or a word with a number or flags, as in "prism1000" and "array_c4".
TAKE_NUMBERS = _words("overlap packmode ratio start")
TAG_STYLES = _words("dashed dotted invis invisible radial rounded solid")

# An arrow is up to four of these, each of which may be open (o) and halved (l, r).
ARROWS = _words("""
    box crow curve diamond dot icurve inv none normal tee vee
    ediamond empty halfopen invempty open""")

HAVE_CHOICES = {*EXACT_CHOICES, *CASELESS_CHOICES, *INITIAL_CHOICES, "arrowhead", "arrowtail"}

"""The papers and programs that define the measures.

Each entry starts with its short form, which ends at the first full stop and blank.
"""

TREC_EVAL = "trec_eval. The evaluation program of NIST's Text REtrieval Conference (TREC)."
NDEVAL = "ndeval. The evaluation program of the diversity task in TREC's Web track."
IR_MEASURES = "ir_measures. A Python library of retrieval measures."
CWL_EVAL = "cwl_eval. An evaluation program for the measures of the C/W/L framework."
RANX = "ranx. A Python library for ranking evaluation."

AGRAWAL_2009 = "Agrawal, Gollapudi, Halverson and Ieong (2009). Diversifying search results. WSDM."
AZZOPARDI_2021 = (
    "Azzopardi, Mackenzie and Moffat (2021). ERR is not C/W/L: exploring the relationship between "
    "expected reciprocal rank and other metrics. ICTIR."
)
BUCKLEY_2004 = (
    "Buckley and Voorhees (2004). Retrieval evaluation with incomplete information. SIGIR."
)
CHAPELLE_2009 = (
    "Chapelle, Metzler, Zhang and Grinspan (2009). Expected reciprocal rank for graded relevance. "
    "CIKM."
)
CLARKE_2008 = (
    "Clarke and others (2008). Novelty and diversity in information retrieval evaluation. SIGIR."
)
CLARKE_2009 = (
    "Clarke, Kolla and Vechtomova (2009). An effectiveness measure for ambiguous and "
    "underspecified queries. ICTIR."
)
CLARKE_2021 = "Clarke, Vtyurina and Smucker (2021). Assessing top-k preferences. ACM TOIS 39(3)."
JARVELIN_2002 = (
    "Järvelin and Kekäläinen (2002). Cumulated gain-based evaluation of IR techniques. "
    "ACM TOIS 20(4). The discount here is trec_eval's, which also lowers rank 2."
)
MANNING_2008 = (
    "Manning, Raghavan and Schütze (2008). Introduction to Information Retrieval, chapter 8. "
    "Cambridge University Press."
)
MOFFAT_2008 = (
    "Moffat and Zobel (2008). Rank-biased precision for measurement of retrieval effectiveness. "
    "ACM TOIS 27(1)."
)
MOFFAT_2012 = (
    "Moffat, Scholer and Thomas (2012). Models and metrics: IR evaluation as a user process. ADCS."
)
MOFFAT_2015 = (
    "Moffat, Bailey, Scholer and Thomas (2015). INST: an adaptive metric for information "
    "retrieval evaluation. ADCS."
)
ROBERTSON_2006 = "Robertson (2006). On GMAP: and other transformations. CIKM."
VOORHEES_1999 = "Voorhees (1999). The TREC-8 question answering track report. TREC."
YILMAZ_2006 = (
    "Yilmaz and Aslam (2006). Estimating average precision with incomplete and imperfect "
    "judgments. CIKM."
)
SMITH_2024 = (
    "Smith and Troynikov (2024). Evaluating chunking strategies for retrieval. Chroma technical "
    "report, which counts tokens."
)
ZHAI_2003 = (
    "Zhai, Cohen and Lafferty (2003). Beyond independent relevance: methods and evaluation "
    "metrics for subtopic retrieval. SIGIR."
)
ZHANG_2017 = (
    "Zhang, Liu, Li, Zhang, Xu and Ma (2017). Evaluating web search with a Bejeweled player "
    "model. SIGIR."
)
ZERO_RESULTS = "ireval. The rate of searches without results, as search teams monitor it."

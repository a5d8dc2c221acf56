from ramura.analysis.inputs import AnalysisInputs as Inquiry
from ramura.analysis.inputs import Options, SavedModel

__all__ = ["Inquiry", "Options", "SavedModel"]

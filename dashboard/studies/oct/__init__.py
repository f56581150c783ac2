"""Views of the `oct` study."""

from dashboard.studies.oct import calculator, cohort, importance, leaderboard, patient
from dashboard.study_views.views import Views

VIEWS = Views(
    cohort_tabs={
        "Thickness maps": cohort.show_maps,
        "Zones": cohort.show_zones,
        "Inter-eye difference": cohort.show_inter_eye,
    },
    leaderboard_tabs={
        "Protocols": leaderboard.show_protocols,
        "Feature count": leaderboard.show_feature_count,
        "Sites": leaderboard.show_sites,
    },
    explanation_tabs={"Layers and zones": importance.show_importance},
    examination=patient.EXAMINATION,
    patient_panel=patient.show_panel,
    record_view=patient.show_predicted_eye,
    calculator=calculator.show_calculator,
    opinions={
        "control": "The model thinks that this eye looks like a control's.",
        "MS": "The model thinks that this eye looks like MS.",
        "both": "The model cannot tell whether this eye looks like MS or like a control's.",
    },
)

-- Secondary progression does not reverse, so one of these visits has a wrong input or a wrong call.
SELECT prediction_id, 'course reversal' AS reason, NULL::VARCHAR[] AS features, 0.5 AS weight
FROM course_reversals($cohort, $confidence)

CASE
  WHEN ("flipper_length_mm" <= 206.5 OR "flipper_length_mm" IS NULL) AND (0.7*CAST("bill_length_mm" AS DOUBLE PRECISION) - CAST("bill_depth_mm" AS DOUBLE PRECISION) <= 11.9 OR 0.7*CAST("bill_length_mm" AS DOUBLE PRECISION) - CAST("bill_depth_mm" AS DOUBLE PRECISION) IS NULL) THEN 'Adelie'
  WHEN ("flipper_length_mm" <= 206.5 OR "flipper_length_mm" IS NULL) AND 0.7*CAST("bill_length_mm" AS DOUBLE PRECISION) - CAST("bill_depth_mm" AS DOUBLE PRECISION) > 11.9 THEN 'Chinstrap'
  WHEN "flipper_length_mm" > 206.5 AND "island" = 'Biscoe' THEN 'Gentoo'
  WHEN "flipper_length_mm" > 206.5 AND "island" IN ('Dream', 'Torgersen') THEN 'Chinstrap'
  WHEN "flipper_length_mm" > 206.5 THEN 'Gentoo'
  ELSE 'Adelie'
END
